import { checkReceipt, limits } from "@runassay/core";
import { sql } from "kysely";
import { describe, expect, it } from "vitest";
import { columns } from "../../support/columns.ts";
import { tempFolder } from "../../support/folders.ts";
import { finishRequest, openServices, pool, spec, useColumn } from "./services.ts";

const wait = { waitSeconds: 60 };
const report = { progressJson: [], items: [], artifacts: [] };
const item = (position: number) => ({ position, itemJson: JSON.stringify({ id: `item-${position}` }) });

describe.each(columns)("the life of a run on $name", ({ open }) => {
  const column = useColumn(open);

  it("goes from Queued to a signed outcome, with an event for each step", async () => {
    await using services = await openServices(column());
    const { api, leases } = services;
    const { id, ...queued } = await api.submit(spec());
    expect(queued).toMatchObject({ kind: "verify", phase: "Queued", verdict: null, findings: [], items: [] });
    await expect(api.getReceipt(id)).rejects.toMatchObject({ code: "NOT_FOUND" });

    const lease = await services.lease("pod-a");
    expect(await api.getRun(id)).toMatchObject({ phase: "Running", worker: "pod-a", attempt: 1 });
    const waiting = api.getRun(id, wait);
    await leases.finish(finishRequest(lease, { verdict: "FAILED", summary: "a NUL \0 and é", result: { n: 1 } }));
    expect(await waiting).toMatchObject({ phase: "Succeeded", verdict: "FAILED", result: { n: 1 } });

    const [key] = await api.listReceiptKeys();
    const { statement } = await checkReceipt(JSON.stringify(await api.getReceipt(id)), key!.publicKey);
    expect(statement?.predicate).toMatchObject({
      runId: id,
      tenant: "acme",
      verdict: "FAILED",
      summary: "a NUL \0 and é",
    });
    const events = await api.listEvents(id);
    expect(events.map(({ sequence, type }) => `${sequence} ${type}`)).toEqual(["1 queued", "2 started", "3 finished"]);
  });

  it("makes one run of submissions that race with one key, for each tenant", async () => {
    await using services = await openServices(column());
    const { api, stranger } = services;
    const runs = await Promise.all(Array.from({ length: 8 }, () => api.submit(spec(), { idempotencyKey: "k" })));
    expect(new Set(runs.map(({ id }) => id)).size).toBe(1);
    await expect(api.submit(spec("another"), { idempotencyKey: "k" })).rejects.toMatchObject({ code: "CONFLICT" });
    expect((await stranger.submit(spec(), { idempotencyKey: "k" })).id).not.toBe(runs[0]!.id);
  });

  it("gives each run to one of the workers that race for it", async () => {
    await using services = await openServices(column());
    const leases = Promise.all(Array.from({ length: 12 }, () => services.lease()));
    const runs = await Promise.all(Array.from({ length: 12 }, () => services.api.submit(spec())));
    expect((await leases).map(({ runId }) => runId).toSorted()).toEqual(runs.map(({ id }) => id).toSorted());
  });

  it("resumes a lost run with its finished items, and refuses the lost lease", async () => {
    await using services = await openServices(column());
    const { api, leases, database } = services;
    const { id } = await api.submit(spec());
    const lost = await services.lease();
    await leases.report({ ...lost, ...report, items: [item(1)] });
    expect((await api.getRun(id)).items).toEqual([{ id: "item-1" }]);

    await sql`update runs set due_at = 1`.execute(database.kysely);
    const next = await services.lease();
    expect(next).toMatchObject({ runId: id, attempt: 2, items: [item(1)] });
    const state = { ...lost, checkpoint: true, key: "k", valueJson: "1", digests: [] };
    const stale = [
      () => leases.renew(lost),
      () => leases.report({ ...lost, ...report, items: [item(2)] }),
      () => leases.putState(state),
      () => leases.release(lost),
      () => leases.finish(finishRequest(lost, { verdict: "FAILED" })),
    ];
    for (const call of stale) await expect(call()).rejects.toMatchObject({ code: "LEASE_LOST" });

    await leases.finish({ ...finishRequest(next), items: [item(0)] });
    expect(await api.getRun(id)).toMatchObject({ verdict: "PASSED", items: [{ id: "item-0" }, { id: "item-1" }] });
  });

  it("extends a lease that is renewed", async () => {
    await using services = await openServices(column());
    await services.api.submit(spec());
    const lease = await services.lease();
    const dueAt = async () =>
      (await sql<any>`select due_at from runs`.execute(services.database.kysely)).rows[0].due_at;
    await sql`update runs set due_at = due_at - 1000`.execute(services.database.kysely);
    const before = await dueAt();
    void services.leases.renew(lease).catch(() => undefined);
    await expect.poll(dueAt).toBeGreaterThan(before);
  });

  it("gives up on a run that keeps losing its engine", async () => {
    await using services = await openServices(column());
    const { id } = await services.api.submit(spec());
    for (let starts = 0; starts <= limits.resumes; starts++) await services.leases.release(await services.lease());
    expect(await services.api.getRun(id)).toMatchObject({
      phase: "Failed",
      verdict: "NOT_RUN",
      findings: [{ code: "ENGINE_LOST" }],
    });
  });

  it("fails a run past its deadline, and one that no engine takes", async () => {
    await using services = await openServices(column(), { timing: { queueMs: 3_600_000 } });
    const { api, database } = services;
    const slow = await api.submit(spec());
    await services.lease();
    const unwanted = await api.submit(spec());
    await sql`update runs set deadline_at = 1 where id = ${slow.id}`.execute(database.kysely);
    await sql`update runs set due_at = due_at - 3600000 where id = ${unwanted.id}`.execute(database.kysely);
    expect(await api.getRun(slow.id, wait)).toMatchObject({ phase: "Failed", findings: [{ code: "RUN_TIMED_OUT" }] });
    expect(await api.getRun(unwanted.id, wait)).toMatchObject({
      phase: "Failed",
      findings: [{ code: "QUEUE_TIMED_OUT" }],
    });
  });

  it("ends a run once when a cancel races its finish", async () => {
    await using services = await openServices(column());
    const { api, leases } = services;
    for (let round = 0; round < 5; round++) {
      const { id } = await api.submit(spec());
      const lease = await services.lease();
      const [, finished] = await Promise.allSettled([api.cancelRun(id), leases.finish(finishRequest(lease))]);
      const { phase } = await api.getRun(id, wait);
      expect(phase).toBe(finished.status === "fulfilled" ? "Succeeded" : "Cancelled");
      expect(JSON.parse(atob((await api.getReceipt(id)).payload)).predicate.phase).toBe(phase);
      expect((await api.listEvents(id)).filter(({ type }) => type === "finished")).toHaveLength(1);
    }
  });

  it("shows no outcome until it is signed, and signs what a failure left frozen", async () => {
    await using services = await openServices(column());
    const { id } = await services.api.submit(spec());
    services.faults.signing = true;
    await services.leases.finish(finishRequest(await services.lease(), { result: { n: 1 } }));
    expect(await services.api.getRun(id)).toMatchObject({ phase: "Running", verdict: null, result: null });
    services.faults.signing = false;
    expect(await services.api.getRun(id, wait)).toMatchObject({
      phase: "Succeeded",
      verdict: "PASSED",
      result: { n: 1 },
    });
  });

  it("answers another tenant's run as not found", async () => {
    await using services = await openServices(column());
    const { api, stranger } = services;
    const { id } = await api.submit(spec());
    for (const call of ["getRun", "cancelRun", "listEvents", "listArtifacts", "getReceipt"] as const) {
      await expect(stranger[call](id)).rejects.toMatchObject({ code: "NOT_FOUND" });
      await expect(api[call]("\0 or 1=1")).rejects.toMatchObject({ code: "NOT_FOUND" });
    }
    expect((await stranger.listRuns()).runs).toEqual([]);
    expect((await api.getRun(id)).phase).toBe("Queued");
  });

  it("lists runs newest first, in pages and by phase", async () => {
    await using services = await openServices(column());
    const { api } = services;
    const ids: string[] = [];
    for (let count = 0; count < 5; count++) ids.unshift((await api.submit(spec())).id);
    await api.cancelRun(ids[1]!);
    const first = await api.listRuns({ limit: 3 });
    const second = await api.listRuns({ limit: 3, cursor: first.nextCursor });
    expect([...first.runs, ...second.runs].map(({ id }) => id)).toEqual(ids);
    expect(second.nextCursor).toBeUndefined();
    expect((await api.listRuns({ phase: "Cancelled" })).runs.map(({ id }) => id)).toEqual([ids[1]]);
  });

  it("gives a pod that ran a user's code no second lease, and never retires a busy one", async () => {
    await using services = await openServices(column());
    const { api, pools, leases } = services;
    await api.submit(spec());
    await api.submit(spec());
    const lease = await services.lease("used");
    const demand = { pool, queued: 1, waiting: 1, running: 1, busyWorkers: ["used"] };
    await expect.poll(async () => (await pools.getDemand({})).pools).toEqual([demand]);
    expect(await pools.retireWorker({ worker: "used" })).toEqual({ retired: false });
    await leases.finish(finishRequest(lease));
    expect(await pools.retireWorker({ worker: "idle" })).toEqual({ retired: true });
    for (const worker of ["used", "idle"])
      await expect(services.lease(worker)).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect(await services.lease("fresh")).toMatchObject({ attempt: 1 });
  });

  it("resumes or fails a dead pod's run, as its cause says", async () => {
    await using services = await openServices(column());
    const { api, pools } = services;
    const { id } = await api.submit(spec());
    await services.lease("evicted");
    await pools.reportLoss({ worker: "evicted", code: "EVICTED", message: "Evicted.", final: false });
    await services.lease("greedy");
    await pools.reportLoss({ worker: "greedy", code: "OUT_OF_MEMORY", message: "Out of memory.", final: true });
    expect(await api.getRun(id)).toMatchObject({ phase: "Failed", attempt: 2, findings: [{ code: "OUT_OF_MEMORY" }] });
  });

  it("gives a kind only the credentials that it has a use for", async () => {
    using bound = tempFolder({ "acme/model/OPENAI_API_KEY": "bound", "acme/source/GIT_TOKEN": "bound" });
    await using services = await openServices(column(), { credentialsFolder: bound.path });
    await services.api.submit(spec(), { credentials: { OPENAI_API_KEY: "own" } });
    expect((await services.lease()).credentialsJson).toBe("{}");
  });
});
