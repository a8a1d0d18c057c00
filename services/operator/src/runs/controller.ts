import { repeat, type Log } from "@runassay/mesh";
import { KubeError, type Kube } from "../kube/client.ts";
import { inform } from "../kube/informer.ts";
import { pathOf } from "../kube/objects.ts";
import { conditionOf, createReporter } from "../kube/status.ts";
import { createWorkQueue } from "../kube/work-queue.ts";
import type { Cause } from "../pools/causes.ts";
import type { PodNews } from "../pools/controller.ts";
import { hasFinished, trimRun, type RunResource } from "../resources/run.ts";
import { keyOf, keyPrefix, sight, type Orchestrator, type Tenancy } from "./admission.ts";
import { Pace } from "./pace.ts";
import { abridged, finishedReason, statusOf, type RunView } from "./status.ts";

export interface RunOptions extends Orchestrator, Tenancy {
  kube: Kube;
  podNews: PodNews;
  log: Log;
  signal: AbortSignal;
}

const workers = 48;
const compareEveryMs = 250;
const idleCompareEveryMs = 5000;
/** A comparison reads every unfinished run, so a long queue makes them rarer. */
const compareMsPerRun = 0.25;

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
  const compared = { atMs: 0, runs: 0 };
  const pace = new Pace();

  const nameOf = ({ metadata }: RunResource): string => `${metadata.namespace}/${metadata.name}`;
  function resourceAt(key: string): RunResource | undefined {
    const [namespace = "", name = ""] = key.split("/");
    return informers.get(namespace)?.objects.get(name);
  }

  async function show(resource: RunResource, run: RunView, waiting: Cause | undefined): Promise<void> {
    const { status: before = {} } = resource;
    const { fields, claims } = statusOf(run, before, { waiting, lossOf: (pod) => podNews.lossOf(pod) });
    if (!(await reporter.status(resource, fields, claims))) return;
    if (fields.lastInterruption && fields.lastInterruption !== before.lastInterruption) {
      reporter.event(resource, "Warning", fields.lastInterruption);
    }
    const [finished] = claims;
    const troubled = finished.reason !== run.phase;
    // Quick runs that went well come by the hundred, and their status says it all.
    const notable = troubled || (finished.status === "True" && before.phase !== undefined && !pace.isBurst(resource));
    if (notable && finished.reason !== conditionOf(resource, "Finished")?.reason) {
      reporter.event(resource, troubled ? "Warning" : "Normal", finished);
    }
  }

  async function advance(resource: RunResource): Promise<number | undefined> {
    const waitSeconds = pace.firstWaitSeconds(resource, unfinished.size > workers);
    const { run, deferred } = await sight(resource, { ...options, waitSeconds });
    if (run.phase === "Succeeded" && !resource.spec.mirror) pace.ended(resource);
    const waiting = deferred ?? podNews.problemOf(poolsByRun.get(run.id ?? "") ?? "");
    await show(resource, run, waiting).catch((error: unknown) => {
      // Inputs that nearly fill etcd's limit leave no room for a whole status.
      if (!(error instanceof KubeError && /too large|larger than max/.test(error.message))) throw error;
      return show(resource, abridged(run), waiting);
    });
    if (!deferred) return undefined;
    if (deferred.code !== "RATE_LIMITED") throw new Error(deferred.message);
    // A full queue is no failure of the operator's, and must not set off its alert.
    return Math.min(Math.max((Date.now() - Date.parse(resource.metadata.creationTimestamp)) / 2, 1000), 30_000);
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
      if (!resource) return undefined;
      return hasFinished(resource) ? expire(resource) : advance(resource);
    },
  });

  // Apart from the comparison, so that one tenant's thousand deletions delay no other's status.
  const orphans = createWorkQueue({
    name: "orphans",
    workers: 6,
    log,
    laneOf: (key) => key.split("/")[0] ?? "",
    async reconcile(key) {
      const [tenant = "", runId = ""] = key.split("/");
      if (poolsByRun.has(runId)) await runs.cancel({ tenant, runId }, { signal });
      return undefined;
    },
  });

  function changed(resource: RunResource, gone: boolean): void {
    const key = keyOf(resource.metadata);
    const before = unfinished.get(key);
    if (gone || hasFinished(resource)) unfinished.delete(key);
    else unfinished.set(key, resource);
    if (gone && before) compared.atMs = 0;
    // The echo of a status that was just written asks for nothing: the comparison finds what is new.
    const echo =
      before && resource.status?.runId && resource.status.observedGeneration === resource.metadata.generation;
    if (!echo || gone || hasFinished(resource)) queue.add(nameOf(resource));
  }

  const informers = new Map(
    [...tenants.keys()].map((namespace) => {
      const informer = inform({ kube, path: pathOf("runs", { namespace }), trim: trimRun, changed, log, signal });
      void informer.synced.then(() => synced.add(namespace));
      return [namespace, informer];
    }),
  );

  /** One call finds every Run whose status is behind, and every run whose Run is gone. */
  async function compare(): Promise<void> {
    const followed = [...unfinished.values()].filter(({ status }) => status?.runId);
    const gapMs = Math.max(followed.length === 0 ? idleCompareEveryMs : 0, compared.runs * compareMsPerRun);
    if (Date.now() - compared.atMs < gapMs) return;
    compared.atMs = Date.now();
    const listing = await oversight.listUnfinished({}, { signal });
    compared.runs = listing.runs.length;
    const standings = new Map(listing.runs.map((standing) => [standing.runId, standing]));
    poolsByRun = new Map(listing.runs.map(({ runId, pool }) => [runId, pool]));
    for (const resource of followed) {
      const standing = standings.get(resource.status?.runId ?? "");
      const reason = standing && finishedReason(standing.phase, podNews.problemOf(standing.pool));
      const same =
        reason === conditionOf(resource, "Finished")?.reason && standing?.attempt === resource.status?.attempt;
      if (!same) queue.remind(nameOf(resource));
    }
    for (const { tenant, runId, idempotencyKey: key } of listing.runs) {
      if (!key?.startsWith(keyPrefix) || unfinished.has(key)) continue;
      const [, namespace = ""] = key.split(":");
      if (synced.has(namespace) && tenants.get(namespace) === tenant) orphans.remind(`${tenant}/${runId}`);
    }
  }

  const resources = new AsyncDisposableStack();
  resources.use(queue);
  resources.use(orphans);
  resources.use(repeat(compare, { everyMs: compareEveryMs, log, signal }));
  return resources;
}
