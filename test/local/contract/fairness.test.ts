import { tenantApi } from "@runassay/edge";
import { describe, expect, it } from "vitest";
import { columns } from "../../support/columns.ts";
import { finishRequest, openServices, pool, spec, useColumn } from "./services.ts";

const caps = (own: object) => ({ defaults: { maxRunning: 1000, maxQueued: 1000 }, tenants: { acme: own } });
const times = <T>(count: number, make: () => Promise<T>) => Promise.all(Array.from({ length: count }, make));

describe.each(columns)("fairness on $name", ({ open }) => {
  const column = useColumn(open);

  it("gives another tenant's one run the next lease, behind a thousand", async () => {
    await using services = await openServices(column(), { caps: caps({}) });
    const first = await services.api.submit(spec());
    for (let batch = 0; batch < 37; batch++) await times(27, () => services.api.submit(spec()));
    const held = await services.lease();
    expect(held.runId).toBe(first.id);
    // Nothing is running now, so only the turn can decide.
    await services.leases.finish(finishRequest(held));
    const one = await services.stranger.submit(spec());
    expect((await services.lease()).runId).toBe(one.id);
    expect((await services.lease()).tenant).toBe("acme");
  });

  it("lets three tenants take turns", async () => {
    await using services = await openServices(column());
    for (const tenant of ["b", "c", "a"]) await times(2, () => tenantApi(services.backend, tenant).submit(spec()));
    const order = [];
    for (let turn = 0; turn < 6; turn++) order.push((await services.lease()).tenant);
    expect(order.join("")).toBe("abcabc");
  });

  it("admits exactly maxQueued of many at once, and still answers a repeated key", async () => {
    await using services = await openServices(column(), { caps: caps({ maxQueued: 5 }) });
    const kept = await services.api.submit(spec(), { idempotencyKey: "k" });
    const results = await times(20, () => services.api.submit(spec()).catch((error) => error));
    expect(results.filter(({ id }) => id)).toHaveLength(4);
    expect(results.find(({ id }) => !id)).toMatchObject({
      httpStatus: 429,
      message: expect.stringContaining("maxQueued"),
    });
    expect((await services.api.submit(spec(), { idempotencyKey: "k" })).id).toBe(kept.id);
    expect((await services.stranger.submit(spec())).phase).toBe("Queued");
  });

  it("runs no more than maxRunning, asks for no pod for the rest, and lets others pass", async () => {
    await using services = await openServices(column(), { caps: caps({ maxRunning: 2 }) });
    await times(10, () => services.api.submit(spec()));
    const queued = async () => (await services.pools.getDemand({})).pools[0]!.queued;
    expect(await queued()).toBe(2);

    const stop = new AbortController();
    const leases: { tenant: string; runId: string; leaseId: string }[] = [];
    const waiting = Array.from({ length: 8 }, (_, index) =>
      services.leases
        .acquire({ worker: `w-${index}`, pool }, { signal: stop.signal })
        .then((granted) => leases.push(...granted.leases), String),
    );
    await expect.poll(() => leases.length).toBeGreaterThanOrEqual(2);
    await services.stranger.submit(spec());
    await expect.poll(() => leases.map(({ tenant }) => tenant)).toEqual(["acme", "acme", "other"]);
    expect(await queued()).toBe(0);
    await services.leases.finish(finishRequest(leases[0]!));
    await expect.poll(() => leases.length).toBe(4);
    expect((await services.api.listRuns({ phase: "Running" })).runs).toHaveLength(2);
    stop.abort();
    await Promise.all(waiting);
  });

  it("binds a run to one pod, however many ask at once and however often it is submitted (fault 10)", async () => {
    await using services = await openServices(column());
    const submitted = await times(5, () => services.api.submit(spec(), { idempotencyKey: "one Run's uid" }));
    const stop = new AbortController();
    const asking = Array.from({ length: 8 }, (_, index) =>
      services.leases.acquire({ worker: `w-${index}`, pool }, { signal: stop.signal }).catch(String),
    );
    await Promise.race(asking);
    stop.abort();
    await Promise.all(asking);
    expect(new Set(submitted.map(({ id }) => id)).size).toBe(1);
    expect(await services.api.getRun(submitted[0]!.id)).toMatchObject({ phase: "Running", attempt: 1 });
    expect((await services.pools.getDemand({})).pools).toEqual([
      { pool, queued: 0, waiting: 0, running: 1, busyWorkers: [expect.any(String)] },
    ]);
  });
});
