import type { PoolDemand } from "@runassay/mesh/generated/runassay/v1/pools";
import { reasonOf, type Claim } from "../kube/status.ts";
import type { EngineSpec } from "../resources/engine.ts";
import type { Cause } from "./causes.ts";

export interface PodView {
  name: string;
  /**
   * `starting`, `warm` and `busy` pods are of the current template. A `leaving` pod takes no more runs
   * but still takes up room. An `outdated` one has yet to be told.
   */
  state: "starting" | "warm" | "busy" | "outdated" | "leaving";
}

export interface Plan {
  desired: number;
  create: number;
  /** Pods above the need, those still starting first. */
  surplus: string[];
}

type Sizing = Pick<EngineSpec, "singleUse" | "concurrency" | "minPods" | "maxPods">;

/** Sizes a pool. `pods` must include those whose creation was asked for and not yet seen. */
export function planPool(
  spec: Sizing,
  { queued, waiting, running }: Pick<PoolDemand, "queued" | "waiting" | "running">,
  pods: PodView[],
): Plan {
  const named = (state: PodView["state"]): string[] =>
    pods.filter((pod) => pod.state === state).map(({ name }) => name);
  const busy = named("busy").length;
  const free = [...named("starting"), ...named("warm")];
  const room = Math.max(0, busy * spec.concurrency - running);
  // Reused pods that empty the queue sooner than another could start are enough.
  const backlog = !spec.singleUse && busy + named("warm").length > 0 ? waiting : queued;
  const needed = Math.max(busy + Math.ceil(Math.max(0, backlog - room) / spec.concurrency), Math.min(queued, 1));
  const desired = Math.min(spec.singleUse ? needed + spec.minPods : Math.max(needed, spec.minPods), spec.maxPods);
  const missing = desired - busy - free.length;
  return {
    desired,
    create: Math.max(0, Math.min(missing, spec.maxPods - pods.length)),
    surplus: free.slice(0, Math.max(0, -missing)),
  };
}

export function readinessOf(working: boolean, problem: Cause | undefined, desired: number): Claim {
  const type = "Ready";
  if (working) return { type, status: "True", reason: "PodsRunning", message: "Pods are running." };
  if (problem) {
    const message = `${problem.message} ${problem.lastWords?.slice(-800) ?? ""}`.trim();
    return { type, status: "False", reason: reasonOf(problem.code), message };
  }
  if (desired === 0) return { type, status: "True", reason: "ScaledToZero", message: "A run starts a pod." };
  return { type, status: "False", reason: "Starting", message: "Pods are starting." };
}
