import type { V1HostAlias } from "@kubernetes/client-node";
import { meter, pause, type Log, type Pools } from "@runassay/mesh";
import type { PoolDemand } from "@runassay/mesh/generated/runassay/v1/pools";
import type { Kube } from "../kube/client.ts";
import { inform } from "../kube/informer.ts";
import { pathOf } from "../kube/objects.ts";
import { createReporter } from "../kube/status.ts";
import { createWorkQueue } from "../kube/work-queue.ts";
import type { EngineResource } from "../resources/engine.ts";
import type { Cause, Pod } from "./causes.ts";
import { podLabels, podTemplate, type PodSettings } from "./pod-template.ts";
import { Pool, type PoolDeps } from "./pool.ts";
import { Reaper } from "./reaper.ts";

/** What the pods show that a run's record does not. */
export interface PodNews {
  problemOf(pool: string): Cause | undefined;
  lossOf(pod: string): Cause | undefined;
}

export interface PoolOptions {
  kube: Kube;
  pools: Pools;
  namespace: string;
  settings: PodSettings;
  resolve(host: string): Promise<string>;
  log: Log;
  signal: AbortSignal;
}

/** A burst changes the demand hundreds of times a second; pods cannot follow faster than this. */
const demandEveryMs = 200;
const resolveEveryMs = 60_000;

/** Keeps every Engine's pods until the signal aborts. */
export function keepPools(options: PoolOptions): PodNews & AsyncDisposable {
  const { kube, pools, namespace, settings, log, signal } = options;
  let demand = new Map<string, PoolDemand>();
  let hosts: { aliases: V1HostAlias[]; atMs: number } = { aliases: [], atMs: -Infinity };
  const firstDemand = Promise.withResolvers<void>();
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const reaper = new Reaper(kube, pools, namespace);
  const templateOf: PoolDeps["templateOf"] = (engine) => podTemplate(engine, settings, hosts.aliases);
  const deps = { kube, pools, reaper, namespace, templateOf, reporter: createReporter(kube, "Engine", log) };
  const known = new Map<string, Pool>();

  function poolNamed(name: string): Pool {
    const pool = known.get(name) ?? new Pool(name, deps);
    known.set(name, pool);
    return pool;
  }

  async function reconcile(name: string): Promise<number | undefined> {
    await ready;
    if (signal.aborted) return undefined;
    const engine = engines.objects.get(name);
    const own = [...pods.objects.values()].filter(({ metadata }) => metadata.labels?.[podLabels.engine] === name);
    const { queued = 0, waiting = 0, running = 0, busyWorkers = [] } = demand.get(name) ?? {};
    const live = engine?.metadata.deletionTimestamp ? undefined : engine;
    const againMs = await poolNamed(name).reconcile({ engine: live, pods: own, queued, waiting, running, busyWorkers });
    if (engine || own.length > 0 || demand.has(name)) return againMs;
    known.delete(name);
    return undefined;
  }

  const queue = createWorkQueue({ name: "engines", reconcile, workers: 8, log });
  const watching = { kube, log, signal };
  const engines = inform<EngineResource>({
    ...watching,
    path: pathOf("engines", { namespace }),
    changed: ({ metadata }) => queue.add(metadata.name),
  });
  const pods = inform<Pod>({
    ...watching,
    path: pathOf("pods", { namespace }),
    labelSelector: podLabels.engine,
    changed(pod, gone) {
      const name = pod.metadata.labels?.[podLabels.engine] ?? "";
      poolNamed(name).saw(pod, gone);
      queue.add(name);
    },
  });
  const ready = Promise.race([Promise.all([engines.synced, pods.synced, firstDemand.promise]), stopped]);

  async function refreshHosts(): Promise<void> {
    if (Date.now() - hosts.atMs < resolveEveryMs) return;
    const resolving = settings.hosts.map(async (host) => ({ ip: await options.resolve(host), hostnames: [host] }));
    hosts = { aliases: await Promise.all(resolving), atMs: Date.now() };
  }

  async function followDemand(): Promise<void> {
    let knownVersion: string | undefined;
    while (!signal.aborted) {
      try {
        await refreshHosts();
        const next = await pools.getDemand({ knownVersion, waitSeconds: 20 }, { signal });
        const before = demand;
        demand = new Map(next.pools.map((pool) => [pool.pool, pool]));
        knownVersion = next.version;
        firstDemand.resolve();
        for (const name of new Set([...before.keys(), ...demand.keys()])) queue.add(name);
        await pause(demandEveryMs, signal);
      } catch (error) {
        if (!signal.aborted) log.warn({ cause: String(error) }, "could not learn the demand");
        await pause(1000, signal);
      }
    }
  }
  void followDemand();

  meter()
    .createObservableGauge("runassay_pool_pods", { description: "An Engine's pods: desired, warm and busy." })
    .addCallback((gauge) => {
      for (const [pool, { status }] of engines.objects) {
        for (const state of ["desired", "warm", "busy"] as const) gauge.observe(status?.[state] ?? 0, { pool, state });
      }
    });

  return {
    problemOf: (pool) => known.get(pool)?.problem,
    lossOf: (pod) => reaper.lossOf(pod),
    [Symbol.asyncDispose]: () => queue[Symbol.asyncDispose](),
  };
}
