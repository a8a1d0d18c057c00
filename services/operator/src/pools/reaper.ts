import type { Pools } from "@runassay/mesh";
import { unless, type Kube } from "../kube/client.ts";
import { pathOf } from "../kube/objects.ts";
import { deleted, lossOf, type Loss, type Pod } from "./causes.ts";
import { podLabels } from "./pod-template.ts";

/** The last few pods that ended stay a while, for `kubectl get pods` and their logs. */
const kept = { pods: 3, ms: 600_000 };
/** A sandbox that outlives its agent by this long is ended with the pod. */
const lingerMs = 5000;
const abandonedMs = 60_000;
const rememberedLosses = 2000;

export function hasEnded({ status }: Pod): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}

/** A pod on a node that is gone stays Terminating until someone removes the node. It must not keep its place. */
export function isAbandoned({ metadata: { deletionTimestamp } }: Pod): boolean {
  return deletionTimestamp !== undefined && Date.now() - Date.parse(deletionTimestamp) > abandonedMs;
}

/** Ends pods. The orchestrator always learns first, so that no run is left waiting on a pod that is gone. */
export class Reaper {
  readonly #losses = new Map<string, Loss & { atMs: number }>();
  readonly #kube: Kube;
  readonly #pools: Pools;
  readonly #namespace: string;

  constructor(kube: Kube, pools: Pools, namespace: string) {
    this.#kube = kube;
    this.#pools = pools;
    this.#namespace = namespace;
  }

  /** Why a pod was lost, if this process saw it happen lately. */
  lossOf(name: string): Loss | undefined {
    return this.#losses.get(name);
  }

  /** Tells the orchestrator, once. Says how many runs the pod held, or nothing if it was told before. */
  async report(worker: string, loss: Loss): Promise<number | undefined> {
    if (this.#losses.has(worker)) return undefined;
    this.#losses.set(worker, { ...loss, atMs: Date.now() });
    for (const [oldest] of this.#losses) {
      if (this.#losses.size <= rememberedLosses) break;
      this.#losses.delete(oldest);
    }
    try {
      return (await this.#pools.reportLoss({ worker, ...loss })).runs;
    } catch (error) {
      this.#losses.delete(worker);
      throw error;
    }
  }

  /** For a worker with a lease and no pod in the cache. Caches lag, so only a live read proves it gone. */
  async reportIfGone(name: string): Promise<void> {
    const pod = await unless([404], this.#kube.get<Pod>(pathOf("pods", { namespace: this.#namespace, name })));
    if (!pod) await this.#pools.reportLoss({ worker: name, ...(this.lossOf(name) ?? deleted(name)) });
  }

  /** Stops the pod from getting more runs, and deletes it if it has none. Says whether it did. */
  async retire(pod: Pod): Promise<boolean> {
    if (!pod.metadata.labels?.[podLabels.retiring]) {
      const patch = { metadata: { labels: { [podLabels.retiring]: "true" } } };
      await unless([404], this.#kube.merge(pathOf("pods", pod.metadata), patch));
    }
    const { retired } = await this.#pools.retireWorker({ worker: pod.metadata.name });
    if (retired) await this.#remove(pod);
    return retired;
  }

  /** Deletes reported pods whose time has come. Gives the milliseconds until the next is due. */
  async sweep(pods: Pod[]): Promise<number> {
    const reported = pods
      .filter((pod) => !pod.metadata.deletionTimestamp && lossOf(pod))
      .map((pod) => ({ pod, atMs: this.#losses.get(pod.metadata.name)?.atMs }))
      .flatMap(({ pod, atMs }) => (atMs === undefined ? [] : [{ pod, atMs }]))
      .toSorted((a, b) => b.atMs - a.atMs);
    let nextMs = Infinity;
    for (const [index, { pod, atMs }] of reported.entries()) {
      const stayMs = !hasEnded(pod) ? lingerMs : index < kept.pods ? kept.ms : 0;
      const leftMs = atMs + stayMs - Date.now();
      if (leftMs > 0) nextMs = Math.min(nextMs, leftMs);
      else await this.#remove(pod);
    }
    return nextMs;
  }

  #remove({ metadata }: Pod): Promise<void> {
    return this.#kube.remove(pathOf("pods", metadata), metadata.uid);
  }
}
