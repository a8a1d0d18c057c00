// The operator's parts against the real API server, with faults put between them.
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { KubeConfig } from "@kubernetes/client-node";
import { createLog } from "@runassay/mesh";
import { connectOperator, KubeError, type Kube } from "@runassay/operator/kube/client";
import { inform } from "@runassay/operator/kube/informer";
import { becomeLeader } from "@runassay/operator/kube/leader";
import { pathOf } from "@runassay/operator/kube/objects";
import { createReporter } from "@runassay/operator/kube/status";
import { podTemplate } from "@runassay/operator/pools/pod-template";
import { Pool } from "@runassay/operator/pools/pool";
import { Reaper } from "@runassay/operator/pools/reaper";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { condition, connectCluster, example, kube, newNamespace, uniqueName, until } from "../support/cluster.ts";

const log = createLog("test", "silent");
let space: Awaited<ReturnType<typeof newNamespace>>;
beforeAll(async () => {
  space = await newNamespace("loop");
  await space.kubectl(["create", "serviceaccount", "engine"]);
});
afterAll(() => space[Symbol.asyncDispose]());
afterEach(() => void vi.useRealTimers());

it("deletes only the very object that it was shown, and the connection stays sound", async () => {
  const client = connectCluster();
  const { metadata } = await client.create<any>(pathOf("configmaps", space.place), {
    metadata: { generateName: "m-" },
  });
  const path = pathOf("configmaps", metadata);
  await client.remove(path, "an earlier object's uid");
  expect((await client.get<any>(path)).metadata.uid).toBe(metadata.uid);
  await client.remove(path, metadata.uid);
  await expect(client.get(path)).rejects.toMatchObject({ status: 404 });
});

describe("a pool", () => {
  /** A pool of three pods that no node fits, whose watch has shown nothing yet. */
  async function blindPool(client: Kube, more = {}) {
    const name = uniqueName("pool");
    const spec = { image: "localhost/none:1", minPods: 3, nodeSelector: { "example.com/no-such": "node" }, ...more };
    const engine = await kube.create<any>(pathOf("engines", space.place), {
      apiVersion: example.apiVersion,
      kind: "Engine",
      metadata: { name },
      spec,
    });
    const settings = {
      labels: {},
      env: {},
      serviceAccountName: "engine",
      trustSecret: "none",
      hosts: [],
      imagePullPolicy: "Never",
      imagePullSecrets: [],
    };
    const pools: any = {
      retireWorker: vi.fn(async () => ({ retired: true })),
      reportLoss: async () => ({ runs: 0 }),
    };
    const pool = new Pool(name, {
      kube: client,
      pools,
      namespace: space.namespace,
      reaper: new Reaper(client, pools, space.namespace),
      reporter: createReporter(kube, "Engine", log),
      templateOf: (found) => podTemplate(found, settings, []),
    });
    return {
      retireWorker: pools.retireWorker,
      engine: () => space.get("engines", name),
      reconcile(pods: any[] = [], queued = 0) {
        for (const pod of pods) pool.saw(pod, false);
        return pool.reconcile({ engine, pods, queued, waiting: queued, running: 0, busyWorkers: [] });
      },
      pods: () => space.list("pods", { labelSelector: `runassay.dev/engine=${name}` }),
    };
  }

  it("counts creates that it cannot see yet (fault 11)", async () => {
    const pool = await blindPool(kube);
    for (let turn = 0; turn < 20; turn++) await pool.reconcile();
    expect(await pool.pods()).toHaveLength(3);
  });

  it("asks again under the same name when a create's answer is lost (fault 1)", async () => {
    const asked: string[] = [];
    const pool = await blindPool({
      ...kube,
      async create(path, body: any) {
        const first = asked.push(body.metadata.name) === 1;
        const pod = await kube.create<any>(path, body);
        if (first) throw new Error("socket hang up");
        return pod;
      },
    });
    await expect(pool.reconcile()).rejects.toThrow("socket hang up");
    vi.setSystemTime(Date.now() + 60_000);
    await pool.reconcile();
    expect(asked[1]).toBe(asked[0]);
    expect(await pool.pods()).toHaveLength(3);
  });

  it("says why on its Engine while an admission webhook is down", async () => {
    const down = new KubeError(500, 'Internal error occurred: failed calling webhook "policy.example.com"');
    const pool = await blindPool({ ...kube, create: () => Promise.reject(down) });
    await pool.reconcile();
    expect(condition(await pool.engine(), "Ready")).toMatchObject({ reason: "PodRefused", message: down.message });
  });

  it("replaces a warm pod that takes none of the waiting runs for a minute", async () => {
    const pool = await blindPool(kube, { minPods: 1, maxPods: 1 });
    await pool.reconcile();
    const [made] = await pool.pods();
    const warm = {
      ...made,
      status: { phase: "Running", containerStatuses: [{ name: "agent", state: { running: {} } }] },
    };
    async function after(seconds: number, queued: number) {
      vi.setSystemTime(Date.now() + 1000 * seconds);
      await pool.reconcile([warm], queued);
      return pool.retireWorker.mock.calls.length;
    }
    expect([await after(0, 1), await after(40, 0), await after(40, 1), await after(40, 1)]).toEqual([0, 0, 0, 0]);
    expect(await after(40, 1)).toBe(1);
    expect(await pool.pods()).toEqual([]);
  });

  it("replaces the pods of a node that stopped answering, though they never finish terminating", async () => {
    const pool = await blindPool(kube, { minPods: 1, maxPods: 1 });
    await pool.reconcile();
    const [made] = await pool.pods();
    const podWith = (ready: string, metadata = {}) => ({
      ...made,
      metadata: { ...made.metadata, ...metadata },
      status: {
        phase: "Running",
        conditions: [
          { type: "Ready", status: ready },
          { type: "ContainersReady", status: "True" },
        ],
        containerStatuses: [{ name: "agent", state: { running: {} } }],
      },
    });
    await pool.reconcile([podWith("True")]);
    expect(pool.retireWorker).not.toHaveBeenCalled();
    await pool.reconcile([podWith("False")]);
    expect(pool.retireWorker).toHaveBeenCalledWith({ worker: made.metadata.name });

    const terminating = (agoMs: number) =>
      podWith("False", { deletionTimestamp: new Date(Date.now() - agoMs).toJSON() });
    await pool.reconcile([terminating(0)]);
    expect(await pool.pods()).toEqual([]);
    await pool.reconcile([terminating(120_000)]);
    expect(await pool.pods()).toHaveLength(1);
  });
});

describe("a watch (fault 7)", () => {
  const expired = JSON.stringify({ type: "ERROR", object: { code: 410, message: "too old resource version" } });

  it.each([
    { after: "an outage, from its last version", lists: 1, answer: undefined },
    { after: "a 410, by a new list", lists: 2, answer: () => Promise.reject(new KubeError(410, "Gone")) },
    { after: "a 410 inside a 200, by a new list", lists: 2, answer: async () => Readable.from([`${expired}\n`]) },
  ])("learns of deletions that it missed after $after", async ({ lists, answer }) => {
    const labels = { watch: uniqueName("w") };
    const path = pathOf("configmaps", space.place);
    const create = async () =>
      (await kube.create<any>(path, { metadata: { generateName: "m-", labels } })).metadata.name;
    const [kept, doomed] = [await create(), await create()];
    const seen = { lists: 0, gone: [] as string[] };
    let [stream, outage, next]: [Readable?, boolean?, (() => Promise<any>)?] = [];
    const stop = new AbortController();
    const flaky: Kube = {
      ...kube,
      get: (query) => (seen.lists++, kube.get(query)),
      async stream(query, options) {
        if (outage) throw new Error("connect ECONNREFUSED");
        const once = next;
        next = undefined;
        return (stream = await (once?.() ?? kube.stream(query, options))) as any;
      },
    };
    const { objects } = inform<any>({
      kube: flaky,
      path,
      labelSelector: `watch=${labels.watch}`,
      changed: ({ metadata }, gone) => gone && seen.gone.push(metadata.name),
      log,
      signal: stop.signal,
    });
    await until(async () => stream, Boolean);

    outage = true;
    stream!.destroy(new Error("read ECONNRESET"));
    await space.kubectl(["delete", "configmap", doomed]);
    const added = await create();
    [outage, next] = [false, answer];
    await expect.poll(() => new Set(objects.keys())).toEqual(new Set([kept, added]));
    stop.abort();
    expect(seen).toEqual({ lists, gone: [doomed] });
    expect(objects.get(kept).metadata.managedFields).toBeUndefined();
  });

  it("of a quiet collection is ended by the API server, and followed by the next without a pause", async () => {
    const calls: { startMs: number; silenceMs: number; endMs?: number }[] = [];
    const stop = new AbortController();
    const timed: Kube = {
      ...kube,
      async stream(query, options) {
        const call: (typeof calls)[0] = { startMs: performance.now(), silenceMs: options.silenceMs };
        calls.push(call);
        return (await kube.stream(query, options)).on("end", () => (call.endMs = performance.now()));
      },
    };
    const quiet = { path: pathOf("configmaps", space.place), labelSelector: "no-such", changed: vi.fn() };
    inform({ ...quiet, kube: timed, watchSeconds: 1, log, signal: stop.signal });
    await expect.poll(() => calls.length).toBeGreaterThan(3);
    stop.abort();
    // The shortest back-off after two quiet watches would be 200 ms.
    expect(calls[3]!.startMs - calls[2]!.endMs!).toBeLessThan(200);
    expect(calls[0]!.silenceMs).toBeGreaterThan(1000);
  });
});

describe.concurrent("the leader's Lease", () => {
  const never = new AbortController().signal;
  const election = (name: string, identity: string, client: Kube = connectCluster()) => ({
    kube: client,
    namespace: space.namespace,
    name,
    identity,
    log,
    lost: vi.fn(),
    durationMs: 6000,
  });

  it("is renewed while the controllers' calls wait for their rate limit, and handed over at a stop (fault 6)", async () => {
    const name = uniqueName("lease");
    const config = new KubeConfig();
    config.loadFromDefault();
    const { lease, runs, pods } = connectOperator(config, 1);
    const backlog = [runs, pods].flatMap((client) => Array.from({ length: 7 }, () => client.get("/version")));
    let answered = 0;
    for (const call of backlog) void call.then(() => answered++);
    const first = election(name, "first", lease);
    const leading = await becomeLeader(first, never);
    const second = becomeLeader(election(name, "second"), never);
    const { renewTime } = (await space.get("leases", name)).spec;
    await until(
      () => space.get("leases", name),
      ({ spec }) => spec.renewTime > renewTime,
    );
    expect(answered).toBeLessThan(backlog.length);
    await Promise.all(backlog);
    expect((await space.get("leases", name)).spec.holderIdentity).toBe("first");
    expect(first.lost).not.toHaveBeenCalled();

    await leading![Symbol.asyncDispose]();
    await using _next = await second;
    expect((await space.get("leases", name)).spec.holderIdentity).toBe("second");
  });

  it("is given up by a leader that cannot renew it, before another takes it", async () => {
    const name = uniqueName("lease");
    let cut = false;
    const first = election(name, "first", {
      ...kube,
      get: (path) => (cut ? Promise.reject(new Error("down")) : kube.get(path)),
    });
    await using _first = await becomeLeader(first, never);
    cut = true;
    await using _second = await becomeLeader(election(name, "second"), never);
    expect(first.lost).toHaveBeenCalledOnce();
  });

  it("is counted from when a renewal was sent, not from its late answer", async () => {
    const name = uniqueName("lease");
    let renewed = false;
    const first = election(name, "first", {
      ...kube,
      get: (path) => (renewed ? Promise.reject(new Error("down")) : kube.get(path)),
      async replace(path, body) {
        const lease = await kube.replace<any>(path, body);
        renewed = true;
        return sleep(3000, lease);
      },
    });
    await using _first = await becomeLeader(first, never);
    await using _second = await becomeLeader(election(name, "second"), never);
    expect(first.lost).toHaveBeenCalledOnce();
  });

  it("is lost at the first sight of another holder", async () => {
    const name = uniqueName("lease");
    const get = vi.fn((path: string) => kube.get<any>(path));
    const first = election(name, "first", { ...kube, get });
    await using _first = await becomeLeader(first, never);
    await space.patch("leases", name, { spec: { holderIdentity: "usurper" } });
    get.mockClear();
    await expect.poll(() => first.lost).toHaveBeenCalled();
    expect(get.mock.calls.length).toBeLessThan(2);
  });
});
