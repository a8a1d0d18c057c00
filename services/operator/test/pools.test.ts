import { describe, expect, it } from "vitest";
import { KubeError } from "../src/kube/client.ts";
import { lossOf, obstacleOf, refusalOf } from "../src/pools/causes.ts";
import { planPool, readinessOf, type PodView } from "../src/pools/plan.ts";

describe("a pool's size", () => {
  const reused = { singleUse: false, concurrency: 4, minPods: 1, maxPods: 4 };
  const single = { singleUse: true, concurrency: 1, minPods: 2, maxPods: 5 };

  it.each([
    ["starts its minimum", reused, 0, "", 1, []],
    ["starts no pod for a run that a warm one can take", reused, 1, "warm", 0, []],
    ["starts no spare for a reused pod at work", reused, 0, "busy", 0, []],
    ["starts none while a busy pod has room", reused, 3, "busy", 0, []],
    ["grows by the rest of the queue over the concurrency", reused, 8, "busy", 2, []],
    ["stops at its maximum", reused, 500, "busy", 3, []],
    ["replaces a single-use pod as soon as it is taken", single, 0, "busy warm", 1, []],
    ["replaces outdated pods", single, 0, "outdated outdated", 2, []],
    ["counts leaving pods against the maximum", single, 9, "leaving leaving leaving busy", 1, []],
    ["sheds starting pods before warm ones", single, 0, "warm warm starting warm", 0, ["2", "0"]],
    ["never sheds a busy pod", { ...reused, minPods: 0, maxPods: 0 }, 0, "busy warm", 0, ["1"]],
  ])("%s", (_name, spec, queued, states, create, surplus) => {
    const pods = states
      .split(" ")
      .filter(Boolean)
      .map((state, index) => ({ name: String(index), state }) as PodView);
    expect(
      planPool(spec, { queued, waiting: queued, running: pods.filter(({ state }) => state === "busy").length }, pods),
    ).toMatchObject({ create, surplus });
  });

  it.each([
    ["no pod for a queue that a reused one soon empties", reused, "busy", 1],
    ["pods at once where none works yet", reused, "starting", 4],
    ["single-use pods at once", single, "busy", 5],
    ["the one warm pod that a new run needs", { ...reused, minPods: 0 }, "warm", 1],
  ] as const)("wants %s", (_name, spec, state, desired) => {
    const demand = { queued: 30, waiting: 0, running: state === "busy" ? spec.concurrency : 0 };
    expect(planPool(spec, demand, [{ name: "p", state }]).desired).toBe(desired);
  });
});

describe("a pod's failure", () => {
  const pod = (status: object, metadata = {}): any => ({
    metadata: { name: "p", ...metadata },
    spec: { containers: [] },
    status,
  });
  const agent = (state: object) => ({ containerStatuses: [{ name: "agent", image: "i", state }] });
  const killed = agent({ terminated: { exitCode: 137, reason: "Error" } });
  const oom = agent({ terminated: { exitCode: 137, reason: "OOMKilled" } });
  const deleting = { deletionTimestamp: "now" };
  const evicted = (message: string) => pod({ ...killed, phase: "Failed", reason: "Evicted", message });

  it.each([
    ["ENGINE_CRASHED", false, pod(killed)],
    ["POD_DELETED", false, pod(killed, deleting)],
    ["OUT_OF_MEMORY", true, pod({ ...oom, phase: "Running" }, deleting)],
    ["POD_DEADLINE_EXCEEDED", true, pod({ ...killed, reason: "DeadlineExceeded" })],
    ["POD_EVICTED", false, pod({ ...killed, conditions: [{ type: "DisruptionTarget", status: "True" }] }, deleting)],
    ["POD_EVICTED", false, evicted("The node was low on resource: ephemeral-storage.")],
    ["OUT_OF_STORAGE", true, evicted('Usage of EmptyDir volume "work" exceeds the limit "4Gi". ')],
    ["OUT_OF_STORAGE", true, evicted("Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. ")],
    ["POD_FAILED", false, pod({ phase: "Failed", reason: "OutOfcpu" })],
  ])("is told apart as %s", (code, final, seen) => {
    expect(lossOf(seen)).toMatchObject({ code, final });
  });

  it("keeps what the engine printed, which may be another tenant's, out of the message that runs get", () => {
    const loss = lossOf(pod(agent({ terminated: { exitCode: 1, message: "a stranger's prompt" } })));
    expect(loss?.message).not.toContain("stranger");
    expect(readinessOf(false, loss, 1).message).toContain("a stranger's prompt");
  });

  it("is found in an init container that a webhook added", () => {
    const initContainerStatuses = [{ image: "proxy", state: { waiting: { reason: "ImagePullBackOff" } } }];
    expect(obstacleOf(pod({ initContainerStatuses }))?.message).toContain("proxy");
  });

  it("is not the sandbox's end alone, which the agent reports", () => {
    const sandbox = { name: "sandbox", state: { terminated: { reason: "OOMKilled" } } };
    expect(lossOf(pod({ phase: "Running", containerStatuses: [sandbox] }))).toBeUndefined();
  });

  it.each([
    ["ErrImagePull", "start"],
    ["ImagePullBackOff", "start"],
    ["InvalidImageName", "none"],
    ["CreateContainerConfigError", "start"],
    ["ContainerCreating", undefined],
  ])("gives a container waiting as %s the grace %s", (reason, grace) => {
    expect(obstacleOf(pod(agent({ waiting: { reason } })))?.grace).toBe(grace);
  });

  it.each([
    ["exceeded quota: compute", "schedule"],
    ['violates PodSecurity "restricted:latest"', "none"],
    ['serviceaccount "runassay-engine" not found', "start"],
  ])("gives a refusal for %s the grace %s", (message, grace) => {
    expect(refusalOf(new KubeError(403, message)).grace).toBe(grace);
  });
});
