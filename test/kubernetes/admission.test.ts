// The controller of Runs, between the real API server and a real orchestrator in this process.
import { setTimeout as sleep } from "node:timers/promises";
import { RunassayError } from "@runassay/core";
import type { Runs } from "@runassay/mesh";
import { KubeError, type Kube } from "@runassay/operator/kube/client";
import { keepRuns } from "@runassay/operator/runs/controller";
import { describe, expect, it, vi } from "vitest";
import { finishRequest, openServices, spec, useColumn } from "../local/contract/services.ts";
import { condition, kube, newNamespace } from "../support/cluster.ts";
import { columns, log } from "../support/columns.ts";

const column = useColumn(columns[0]!.open);
const reasonOf = (run: any) => condition(run, "Finished")?.reason;

async function openController(caps = {}) {
  const resources = new AsyncDisposableStack();
  const space = resources.use(await newNamespace("admit"));
  const defaults = { maxRunning: 1000, maxQueued: 1000 };
  const services = resources.use(await openServices(column(), { caps: { defaults, tenants: { acme: caps } } }));
  const warn = vi.fn();
  function start(faults: { kube?: Partial<Kube>; runs?: Partial<Runs> } = {}) {
    const stop = new AbortController();
    const controller = keepRuns({
      kube: { ...kube, ...faults.kube },
      runs: { ...services.backend.runs, ...faults.runs },
      oversight: services.oversight,
      tenants: new Map([[space.namespace, "acme"]]),
      home: space.namespace,
      podNews: { problemOf: () => undefined, lossOf: () => undefined },
      log: Object.assign(Object.create(log), { warn }),
      signal: stop.signal,
    });
    const end = async () => (stop.abort(), controller[Symbol.asyncDispose]());
    resources.defer(end);
    return end;
  }
  const runIds = async () => (await services.api.listRuns()).runs.map(({ id }) => id);
  return { ...space, ...services, start, runIds, warn, [Symbol.asyncDispose]: () => resources.disposeAsync() };
}

describe.concurrent("a Run", () => {
  it("finds its run again after a crash before its status, though its inputs have changed", async () => {
    await using site = await openController();
    await site.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "fix" }, data: { diff: "first" } });
    const inputsFrom = [{ field: "patch", configMap: "fix", key: "diff" }];
    const name = await site.createRun({ verify: { ...spec().verify, patch: undefined }, inputsFrom });
    const crash = site.start({ kube: { replace: () => Promise.reject(new Error("crashed")) } });
    await expect.poll(site.runIds).toHaveLength(1);
    await crash();
    await site.patch("configmaps", "fix", { data: { diff: "second" } });
    site.start();
    const { status } = await site.untilRun(name, (run) => run.status);
    expect([status.phase, await site.runIds()]).toEqual(["Queued", [status.runId]]);
  });

  it("fails at once when the month's quota is spent", async () => {
    await using site = await openController({ monthlyRuns: 1 });
    await site.api.submit(spec());
    site.start();
    const run = await site.untilRun(await site.createRun(spec()), (found) => found.status);
    expect([run.status.phase, reasonOf(run)]).toEqual(["Failed", "QuotaExceeded"]);
  });

  it("waits for room in its tenant's queue, which is no failure of the operator's", async () => {
    await using site = await openController({ maxQueued: 1 });
    const { id } = await site.api.submit(spec());
    site.start();
    const name = await site.createRun(spec());
    await site.untilRun(name, (run) => reasonOf(run) === "RateLimited");
    await site.api.cancelRun(id);
    await site.untilRun(name, (run) => run.status.runId);
    expect(site.warn.mock.calls.filter(([fields]) => fields.controller)).toEqual([]);
  });

  it("outlasts a fault of the installation, and says what it is", async () => {
    await using site = await openController();
    await site.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "fix" }, data: { diff: "a patch" } });
    const inputsFrom = [{ field: "patch", configMap: "fix", key: "diff" }];
    const name = await site.createRun({ verify: { ...spec().verify, patch: undefined }, inputsFrom });
    const denied = new KubeError(403, "configmaps is forbidden");
    const faults = {
      Unavailable: {
        kube: { get: (path: string) => (path.endsWith("/fix") ? Promise.reject(denied) : kube.get<any>(path)) },
      },
      Forbidden: { runs: { submit: () => Promise.reject(new RunassayError("FORBIDDEN", "A wrong certificate.")) } },
    };
    for (const [reason, fault] of Object.entries(faults)) {
      const end = site.start(fault);
      expect((await site.untilRun(name, (run) => reasonOf(run) === reason)).status.phase).toBe("Queued");
      await end();
    }
    site.start();
    await site.untilRun(name, (run) => run.status.runId);
  });

  it("names a ConfigMap by nothing that could be a path", async () => {
    await using site = await openController();
    for (const configMap of ["..", "../../other/configmaps/fix"]) {
      const inputsFrom = [{ field: "patch", configMap }];
      await expect(site.createRun({ ...spec(), inputsFrom })).rejects.toThrow("inputsFrom[0].configMap");
    }
  });

  it("finishes even if its inputs leave etcd no room for its findings", async () => {
    await using site = await openController();
    site.start();
    const name = await site.createRun(spec("x".repeat(1.5 * 2 ** 20 - 6000)));
    const findings = Array.from({ length: 10 }, () => ({ code: "TEST_FAILED", message: "y".repeat(1000) }));
    await site.leases.finish(finishRequest(await site.lease(), { verdict: "FAILED", findings }));
    const { status } = await site.finished(name);
    expect(status).toMatchObject({ verdict: "FAILED", findings: [{ code: "TEST_FAILED" }] });
  });

  it("has its source's paths stored once, and cannot change what its schema leaves open", async () => {
    await using site = await openController();
    const { metadata } = await site.get("runs", await site.createRun(spec()));
    expect(JSON.stringify(metadata.managedFields)).not.toContain("a.js");
    const atlas = (coefficient: string) => ({
      atlas: { operation: "verify_batch", items: [{ id: "a", property: "starlike", coefficients: [coefficient] }] },
    });
    const name = await site.createRun(atlas("1/10"));
    await expect(site.patch("runs", name, { spec: atlas("1/11") })).rejects.toThrow("atlas cannot be changed");
  });
});

it("writes about one status for each Run of a burst, and no Event (fault 8)", async () => {
  await using site = await openController();
  const names = await Promise.all(Array.from({ length: 120 }, () => site.createRun(spec())));
  const replace = vi.fn((path: string, body: object) => kube.replace<any>(path, body));
  const create = vi.fn((path: string, body: object) => kube.create<any>(path, body));
  site.start({ kube: { replace, create } });
  // At this pace each waits longer than a Run that comes alone would for its first status.
  for (const _ of names)
    await Promise.all([site.lease().then((lease) => site.leases.finish(finishRequest(lease))), sleep(40)]);
  for (const name of names) await site.finished(name);
  // The first 32 are admitted before any has ended.
  expect(replace.mock.calls.length).toBeLessThanOrEqual(names.length + 64);
  expect(create.mock.calls.length).toBeLessThan(8);
});
