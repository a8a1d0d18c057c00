import type { V1ContainerStatus, V1PodSpec } from "@kubernetes/client-node";
import type { Statement } from "@runassay/core";
import type { KubeError } from "../kube/client.ts";
import type { KubeObject } from "../kube/objects.ts";

export interface Pod extends KubeObject {
  spec: V1PodSpec;
  status?: {
    phase?: string;
    reason?: string;
    message?: string;
    conditions?: { type: string; status: string; reason?: string; message?: string }[];
    initContainerStatuses?: V1ContainerStatus[];
    containerStatuses?: V1ContainerStatus[];
  };
}

/** A finding's code and message. */
export interface Cause {
  code: string;
  message: string;
  /** What a container printed last. A pod may serve several tenants, so only its Engine shows this, never a run. */
  lastWords?: string | undefined;
}

/** Why a pod is gone. If `final`, another attempt would end the same way. */
export interface Loss extends Cause {
  final: boolean;
}

/** Why a pod does not start, and which of its Engine's periods of grace it gets. */
export interface Obstacle extends Cause {
  grace: "none" | "start" | "schedule";
}

export function containerOf(pod: Pod, name: "agent" | "sandbox"): V1ContainerStatus | undefined {
  return pod.status?.containerStatuses?.find((container) => container.name === name);
}

/** What the pod runs, as receipts state it, once the kubelet has said. */
export function factsOf({ spec, status }: Pod): Statement["predicate"]["pod"] {
  const containers = status?.containerStatuses ?? [];
  if (containers.length === 0 || containers.some(({ imageID }) => !imageID)) return undefined;
  const images = Object.fromEntries(containers.map(({ name, imageID }) => [name, imageID]));
  return { images, runtimeClass: spec.runtimeClassName };
}

export function deleted(name: string): Loss {
  return { code: "POD_DELETED", message: `The pod ${name} was deleted.`, final: false };
}

/** Why the pod can do no more work, if so. Exit code 137 alone proves nothing, so the order matters. */
export function lossOf(pod: Pod): Loss | undefined {
  const { name, deletionTimestamp } = pod.metadata;
  const { phase, reason, message = "", conditions = [] } = pod.status ?? {};
  const ended = containerOf(pod, "agent")?.state?.terminated;
  const disruption = conditions.find(({ type, status }) => type === "DisruptionTarget" && status === "True");
  if (reason === "DeadlineExceeded") {
    return { code: "POD_DEADLINE_EXCEEDED", message: `The pod ${name} passed its deadline.`, final: true };
  }
  if (reason === "Evicted" && /exceeds the (total )?limit|exceeded its local/.test(message)) {
    return { code: "OUT_OF_STORAGE", message: `${message.trim()} Raise the Engine's scratchSize.`, final: true };
  }
  if (reason === "Evicted" || disruption) {
    const why = message || disruption?.message;
    return { code: "POD_EVICTED", message: `The pod ${name} was evicted: ${why}`, final: false };
  }
  if (ended?.reason === "OOMKilled") {
    const limit = pod.spec.containers.find((container) => container.name === "agent")?.resources?.limits?.memory;
    const remedy = `Its limit was ${limit ?? "the node's memory"}: raise the Engine's resources.limits.memory.`;
    return { code: "OUT_OF_MEMORY", message: `The pod ${name} ran out of memory. ${remedy}`, final: true };
  }
  if (deletionTimestamp) return deleted(name);
  if (ended?.exitCode === 0) return { code: "POD_ENDED", message: `The pod ${name} ended.`, final: false };
  if (ended) {
    const crash = `The engine in ${name} exited with status ${ended.exitCode}. Its log has the cause.`;
    return { code: "ENGINE_CRASHED", message: crash, lastWords: ended.message, final: false };
  }
  if (phase !== "Failed") return undefined;
  return { code: "POD_FAILED", message: `The pod ${name} failed: ${reason} ${message}`, final: false };
}

/** When a node stops answering, its pods are marked unready, and the rest of their status stays as it was. */
export function isCutOff({ spec, status }: Pod): boolean {
  const holds = (type: string): boolean | undefined =>
    status?.conditions?.some((condition) => condition.type === type && condition.status === "True");
  return holds("ContainersReady") === true && !holds("Ready") && !spec.readinessGates?.length;
}

/** What keeps the pod from starting, if anything is known to. */
export function obstacleOf({ status }: Pod): Obstacle | undefined {
  for (const { image, state } of [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])]) {
    const { reason = "", message = "" } = state?.waiting ?? {};
    if (/^(ErrImage|ImagePullBackOff|InvalidImageName|RegistryUnavailable)/.test(reason)) {
      const grace = reason === "InvalidImageName" ? "none" : "start";
      return { code: "IMAGE_PULL_FAILED", message: `The image ${image} cannot be pulled: ${message}`, grace };
    }
    if (reason.startsWith("CreateContainer")) {
      return { code: "CONTAINER_CONFIG_ERROR", message: `A container cannot be made: ${message}`, grace: "start" };
    }
  }
  const unscheduled = status?.conditions?.find(({ reason }) => reason === "Unschedulable");
  return unscheduled && { code: "UNSCHEDULABLE", message: `No node fits: ${unscheduled.message}`, grace: "schedule" };
}

/** For a pod that stays pending without a word in its status, as with a volume that does not mount. */
export function silentObstacle(name: string): Obstacle {
  const message = `The pod ${name} has not started. See why with: kubectl describe pod ${name}`;
  return { code: "POD_NOT_STARTED", message, grace: "schedule" };
}

/** Whether an answer shows that the pod was not created. After any other it may exist. */
export const isRefusal = (status: number): boolean => [400, 403, 422].includes(status);

/** Why the API server would not create a pod. */
export function refusalOf({ status, message }: KubeError): Obstacle {
  if (message.includes("exceeded quota")) return { code: "QUOTA_EXCEEDED", message, grace: "schedule" };
  // An admission webhook that is down, or an API server that is overloaded.
  if (!isRefusal(status)) return { code: "POD_REFUSED", message, grace: "schedule" };
  const lasting = status !== 403 || /PodSecurity|RuntimeClass/.test(message);
  return { code: "POD_REFUSED", message, grace: lasting ? "none" : "start" };
}
