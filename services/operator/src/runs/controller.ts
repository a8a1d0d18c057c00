import { isFinished } from "@runassay/core";
import { repeat, type Log } from "@runassay/mesh";
import type { Kube } from "../kube/client.ts";
import { inform } from "../kube/informer.ts";
import { pathOf } from "../kube/objects.ts";
import { conditionOf, createReporter } from "../kube/status.ts";
import { createWorkQueue } from "../kube/work-queue.ts";
import type { PodNews } from "../pools/controller.ts";
import { traceAnnotation, workOf, type RunResource } from "../resources/run.ts";
import { keyOf, keyPrefix, sight, type Orchestrator, type Tenancy } from "./admission.ts";
import { finishedReason, statusOf } from "./status.ts";

export interface RunOptions extends Orchestrator, Tenancy {
  kube: Kube;
  podNews: PodNews;
  log: Log;
  signal: AbortSignal;
}

/**
 * A run that ends while its admission waits costs one write of status, not three. In a burst of such runs the
 * wait is longer, which admits them no faster than they end.
 */
const firstWaitSeconds = { usual: 1, burst: 10 };
const workers = 48;
const compareEveryMs = 250;
const idleCompareEveryMs = 5000;

const hasFinished = ({ status }: RunResource): boolean => isFinished(status?.phase ?? "Queued");

/** Inputs can be a megabyte, and are needed only until admission. */
function trim(resource: RunResource): void {
  const traceparent = resource.metadata.annotations?.[traceAnnotation];
  resource.metadata.annotations = traceparent ? { [traceAnnotation]: traceparent } : {};
  if (!resource.status?.runId && !hasFinished(resource)) return;
  for (const kind of Object.keys(workOf(resource))) resource.spec[kind] = {};
}

/**
 * Admits Runs and keeps their status, until the signal aborts. It needs no finalizer: an unfinished
 * run whose Run is gone is cancelled whenever it is found, so nothing can hold up a deletion.
 */
export function keepRuns(options: RunOptions): AsyncDisposable {
  const { kube, runs, oversight, tenants, podNews, log, signal } = options;
  const reporter = createReporter(kube, "Run", log);
  /** Every Run that has not finished, by its idempotency key. */
  const unfinished = new Map<string, RunResource>();
  const synced = new Set<string>();
  let poolsByRun = new Map<string, string>();
  let comparedMs = 0;
  /** When a run of each namespace last ended within its first wait. */
  const quickMs = new Map<string, number>();

  const nameOf = ({ metadata }: RunResource): string => `${metadata.namespace}/${metadata.name}`;
  function resourceAt(key: string): RunResource | undefined {
    const [namespace = "", name = ""] = key.split("/");
    return informers.get(namespace)?.objects.get(name);
  }

  async function advance(resource: RunResource): Promise<void> {
    const {
      metadata: { namespace },
      status: before = {},
    } = resource;
    const burst = unfinished.size > workers && Date.now() - (quickMs.get(namespace) ?? 0) < 2000;
    const { run, deferred } = await sight(resource, {
      ...options,
      waitSeconds: firstWaitSeconds[burst ? "burst" : "usual"],
    });
    if (!before.phase && run.phase === "Succeeded" && !resource.spec.mirror) quickMs.set(namespace, Date.now());
    const waiting = deferred ?? podNews.problemOf(poolsByRun.get(run.id ?? "") ?? "");
    const { fields, claims } = statusOf(run, before, { waiting, lossOf: (pod) => podNews.lossOf(pod) });
    const [finished] = claims;
    if (await reporter.status(resource, fields, claims)) {
      if (fields.lastInterruption && fields.lastInterruption !== before.lastInterruption) {
        reporter.event(resource, "Warning", fields.lastInterruption);
      }
      const troubled = finished.reason !== run.phase;
      // Quick runs that went well come by the hundred, and their status says it all.
      const notable = troubled || (finished.status === "True" && before.phase !== undefined);
      if (notable && finished.reason !== conditionOf(resource, "Finished")?.reason) {
        reporter.event(resource, troubled ? "Warning" : "Normal", finished);
      }
    }
    if (deferred) throw new Error(deferred.message);
  }

  async function expire(resource: RunResource): Promise<number | undefined> {
    const { metadata, spec, status = {} } = resource;
    const finishedMs = Date.parse(conditionOf(resource, "Finished")?.lastTransitionTime ?? metadata.creationTimestamp);
    const leftMs = finishedMs + 1000 * spec.ttlSecondsAfterFinished - Date.now();
    if (leftMs <= 0) {
      await kube.remove(pathOf("runs", metadata), metadata.uid);
      return undefined;
    }
    if (status.observedGeneration !== metadata.generation)
      await reporter.status(resource, status, status.conditions ?? []);
    return leftMs;
  }

  const queue = createWorkQueue({
    name: "runs",
    workers,
    log,
    // Admissions wait a while each, so they get a lane apart from cancels and results.
    laneOf: (key) => `${key.split("/")[0]} ${resourceAt(key)?.status?.phase === undefined}`,
    async reconcile(key) {
      const resource = resourceAt(key);
      if (resource && hasFinished(resource)) return expire(resource);
      if (resource) await advance(resource);
      return undefined;
    },
  });

  function changed(resource: RunResource, gone: boolean): void {
    const key = keyOf(resource.metadata);
    const before = unfinished.get(key);
    if (gone || hasFinished(resource)) unfinished.delete(key);
    else unfinished.set(key, resource);
    if (gone && before) comparedMs = 0;
    // The echo of a status that was just written asks for nothing: the comparison finds what is new.
    const echo =
      before && resource.status?.runId && resource.status.observedGeneration === resource.metadata.generation;
    if (!echo || gone || hasFinished(resource)) queue.add(nameOf(resource));
  }

  const informers = new Map(
    [...tenants.keys()].map((namespace) => {
      const informer = inform({ kube, path: pathOf("runs", { namespace }), trim, changed, log, signal });
      void informer.synced.then(() => synced.add(namespace));
      return [namespace, informer];
    }),
  );

  /** One call finds every Run whose status is behind, and every run whose Run is gone. */
  async function compare(): Promise<void> {
    const followed = [...unfinished.values()].filter(({ status }) => status?.runId);
    if (followed.length === 0 && Date.now() - comparedMs < idleCompareEveryMs) return;
    comparedMs = Date.now();
    const listing = await oversight.listUnfinished({}, { signal });
    const standings = new Map(listing.runs.map((standing) => [standing.runId, standing]));
    poolsByRun = new Map(listing.runs.map(({ runId, pool }) => [runId, pool]));
    for (const resource of followed) {
      const standing = standings.get(resource.status?.runId ?? "");
      const reason = standing && finishedReason(standing.phase, podNews.problemOf(standing.pool));
      const same =
        reason === conditionOf(resource, "Finished")?.reason && standing?.attempt === resource.status?.attempt;
      if (!same) queue.add(nameOf(resource));
    }
    for (const { tenant, runId, idempotencyKey: key } of listing.runs) {
      if (!key?.startsWith(keyPrefix) || unfinished.has(key)) continue;
      const [, namespace = ""] = key.split(":");
      if (synced.has(namespace) && tenants.get(namespace) === tenant) await runs.cancel({ tenant, runId }, { signal });
    }
  }

  const resources = new AsyncDisposableStack();
  resources.use(queue);
  resources.use(repeat(compare, { everyMs: compareEveryMs, log, signal }));
  return resources;
}
