import type { Pools } from "@runassay/mesh";
import type { Kube } from "../kube/client.ts";
import { conditionOf, type Reporter } from "../kube/status.ts";
import type { EngineResource, EngineSpec } from "../resources/engine.ts";
import { containerOf, deleted, factsOf, isCutOff, lossOf, obstacleOf, silentObstacle } from "./causes.ts";
import type { Cause, Obstacle, Pod } from "./causes.ts";
import { planPool, readinessOf, type PodView } from "./plan.ts";
import { podLabels, type PodTemplate } from "./pod-template.ts";
import { hasEnded, isAbandoned, type Reaper } from "./reaper.ts";
import { Starter } from "./starter.ts";

export interface PoolDeps {
  kube: Kube;
  pools: Pools;
  reaper: Reaper;
  reporter: Reporter;
  namespace: string;
  templateOf(engine: EngineResource): PodTemplate;
}

export interface Observation {
  engine: EngineResource | undefined;
  pods: Pod[];
  queued: number;
  waiting: number;
  running: number;
  busyWorkers: string[];
}

/** An obstacle, and once its grace is over, the age from which queued runs fail by it. */
type Problem = Cause & { failAfterSeconds: number | undefined };

/** Something that no event announces is due: a grace, a back-off or an idle time. */
const tickMs = 1000;
const resyncMs = 300_000;
/** A pod that has run this long shows that the template works. */
const soundMs = 15_000;
/** A warm pod that leaves runs waiting for this long has stopped asking for them, as a frozen one does. */
const deafMs = 60_000;
/** An Engine may come a moment after its first run, as during an install. */
const noEngineSeconds = 15;

const ageMs = ({ metadata }: Pod): number => Date.now() - Date.parse(metadata.creationTimestamp);
const graceMs = (spec: EngineSpec, { grace }: Obstacle): number =>
  1000 * { none: 0, start: spec.startGraceSeconds, schedule: spec.scheduleGraceSeconds }[grace];

/** One Engine's pods. What it remembers only spares calls: a new Pool reaches the same state. */
export class Pool {
  /** Why queued runs may be waiting. */
  problem: Problem | undefined;
  readonly #name: string;
  readonly #deps: PoolDeps;
  readonly #starter: Starter;
  readonly #gone = new Map<string, Pod>();
  /** Pods that were seen with a run. */
  readonly #used = new Set<string>();
  readonly #described = new Set<string>();
  /** Since when each warm pod has taken none of the runs that wait. */
  #idlingSinceMs = new Map<string, number>();
  #hash = "";
  #surplusSinceMs: number | undefined;
  #writtenMs = 0;

  constructor(name: string, deps: PoolDeps) {
    this.#name = name;
    this.#deps = deps;
    this.#starter = new Starter(deps.kube, { namespace: deps.namespace, name });
  }

  saw(pod: Pod, gone: boolean): void {
    this.#starter.unseen.delete(pod.metadata.name);
    if (gone) this.#gone.set(pod.metadata.name, pod);
  }

  /** Gives the milliseconds until it should be called again. */
  async reconcile(seen: Observation): Promise<number> {
    // Taken with the observation: a pod that appears during this turn must not drop out of both.
    const unseen = [...this.#starter.unseen.keys()];
    await this.#describe(seen.pods);
    await this.#reportLosses(seen);
    const sweepMs = await this.#deps.reaper.sweep(seen.pods);
    const settled = seen.engine ? await this.#size(seen.engine, seen, unseen) : this.#withoutEngine(seen);
    if (this.problem?.failAfterSeconds !== undefined && seen.queued > 0) {
      const { code, message, failAfterSeconds } = this.problem;
      await this.#deps.pools.refusePool({ pool: this.#name, code, message, queuedForSeconds: failAfterSeconds });
    }
    return Math.min(sweepMs, settled ? resyncMs : tickMs);
  }

  async #describe(pods: Pod[]): Promise<void> {
    for (const pod of pods) {
      const [worker, facts] = [pod.metadata.name, factsOf(pod)];
      if (!facts || this.#described.has(worker)) continue;
      await this.#deps.pools.describeWorker({ worker, podJson: JSON.stringify(facts) });
      this.#described.add(worker);
    }
  }

  async #reportLosses({ pods, busyWorkers }: Observation): Promise<void> {
    const { reaper } = this.#deps;
    for (const name of busyWorkers) {
      if (pods.some((pod) => pod.metadata.name === name)) this.#used.add(name);
      else if (!this.#gone.has(name)) await reaper.reportIfGone(name);
    }
    for (const pod of pods) {
      const loss = lossOf(pod);
      const held = loss && (await reaper.report(pod.metadata.name, loss));
      if (held === undefined || !loss || pod.metadata.deletionTimestamp) continue;
      if (held > 0 || loss.code === "POD_ENDED") this.#starter.failing = undefined;
      else this.#starter.failed({ ...loss, grace: "start" });
    }
    for (const [name, pod] of this.#gone) {
      await reaper.report(name, lossOf(pod) ?? deleted(name));
      this.#gone.delete(name);
      this.#used.delete(name);
      this.#described.delete(name);
    }
  }

  #withoutEngine({ queued }: Observation): boolean {
    const message = `No Engine is named ${this.#name}. Ask the administrator to add it to the chart's values.`;
    this.problem = { code: "NO_ENGINE", message, failAfterSeconds: noEngineSeconds };
    this.#starter.unseen.clear();
    return queued === 0;
  }

  #stateOf(pod: Pod, { singleUse }: EngineSpec, busy: boolean): PodView["state"] {
    const { name, labels = {} } = pod.metadata;
    if (lossOf(pod)) return "leaving";
    if (labels[podLabels.template] !== this.#hash || labels[podLabels.retiring] || isCutOff(pod)) return "outdated";
    if (busy) return "busy";
    if (singleUse && this.#used.has(name)) return "leaving";
    if (containerOf(pod, "sandbox")?.state?.terminated) return "outdated";
    // The kubelet starts the agent even if it cannot pull the sandbox's image.
    return pod.status?.containerStatuses?.every(({ state }) => state?.running) ? "warm" : "starting";
  }

  /** Says whether nothing is due until the next event. */
  async #size(
    engine: EngineResource,
    { pods, queued, waiting, running, busyWorkers }: Observation,
    unseen: string[],
  ): Promise<boolean> {
    const { spec } = engine;
    const template = this.#deps.templateOf(engine);
    if (template.hash !== this.#hash) this.#starter.failing = undefined;
    this.#hash = template.hash;
    const views = pods
      .filter((pod) => !hasEnded(pod) && !isAbandoned(pod))
      .map((pod) => {
        const { name } = pod.metadata;
        return { pod, name, state: this.#stateOf(pod, spec, busyWorkers.includes(name)) };
      });
    const having = (state: PodView["state"]): Pod[] =>
      views.filter((view) => view.state === state).map(({ pod }) => pod);
    const [warm, busy] = [having("warm"), having("busy")];
    if (busy.length > 0 || warm.some((pod) => ageMs(pod) > soundMs)) this.#starter.failing = undefined;

    const plan = planPool(spec, { queued, waiting, running }, [
      ...views,
      ...unseen.map((name) => ({ name, state: "starting" as const })),
    ]);
    this.#surplusSinceMs = plan.surplus.length > 0 ? (this.#surplusSinceMs ?? Date.now()) : undefined;
    const idle = Date.now() - (this.#surplusSinceMs ?? Infinity) >= 1000 * spec.idleSeconds;
    const idling = queued > 0 ? warm.map(({ metadata }) => metadata.name) : [];
    this.#idlingSinceMs = new Map(idling.map((name) => [name, this.#idlingSinceMs.get(name) ?? Date.now()]));
    for (const { pod, name, state } of views) {
      const deaf = Date.now() - (this.#idlingSinceMs.get(name) ?? Infinity) >= deafMs;
      if (state === "outdated" || deaf || (idle && plan.surplus.includes(name))) await this.#retire(pod);
    }
    await this.#starter.start(template, plan.create);

    const working = warm.length + busy.length > 0;
    const problem = this.#problemOf(spec, having("starting"), queued);
    this.problem = problem && working ? { ...problem, failAfterSeconds: undefined } : problem;
    const counts = { desired: plan.desired, warm: warm.length, busy: busyWorkers.length, queued };
    const written = await this.#writeStatus(engine, counts, working);
    const steady = warm.length + busy.length === plan.desired && views.length + unseen.length === plan.desired;
    return written && steady && queued === 0 && !(working && this.#starter.failing);
  }

  async #retire(pod: Pod): Promise<void> {
    const ended = containerOf(pod, "sandbox")?.state?.terminated;
    if (!(await this.#deps.reaper.retire(pod)) || !ended?.exitCode || this.#used.has(pod.metadata.name)) return;
    const message = `The sandbox exited with status ${ended.exitCode} before any run.`;
    this.#starter.failed({ code: "SANDBOX_CRASHED", message, lastWords: ended.message, grace: "start" });
  }

  #problemOf(spec: EngineSpec, starting: Pod[], queued: number): Problem | undefined {
    if (spec.maxPods === 0 && queued > 0) {
      return { code: "ENGINE_PAUSED", message: `The Engine ${this.#name} has maxPods 0.`, failAfterSeconds: undefined };
    }
    // Room may turn up at any moment, so there each run gets the whole wait.
    const problem = (obstacle: Obstacle, forMs: number, sinceSeenMs = 0): Problem => {
      const waitMs = Math.max(obstacle.grace === "schedule" ? graceMs(spec, obstacle) : 0, sinceSeenMs);
      return { ...obstacle, failAfterSeconds: forMs >= graceMs(spec, obstacle) ? waitMs / 1000 : undefined };
    };
    for (const pod of starting.toSorted((a, b) => ageMs(b) - ageMs(a))) {
      const slow = ageMs(pod) > 1000 * Math.max(spec.startGraceSeconds, 60);
      const obstacle = obstacleOf(pod) ?? (slow ? silentObstacle(pod.metadata.name) : undefined);
      if (obstacle) return problem(obstacle, ageMs(pod));
    }
    const { failing } = this.#starter;
    // A run fails only by a failure that came after it did.
    return failing && problem(failing.obstacle, failing.lastMs - failing.firstMs, Date.now() - failing.lastMs);
  }

  /** Says whether the status is now true. Counts alone are written at most once a tick. */
  async #writeStatus(engine: EngineResource, counts: { desired: number }, working: boolean): Promise<boolean> {
    const ready = readinessOf(working, this.problem, counts.desired);
    const news = conditionOf(engine, "Ready")?.reason !== ready.reason;
    const edited = engine.status?.observedGeneration !== engine.metadata.generation;
    if (!news && !edited && Date.now() - this.#writtenMs < tickMs) return false;
    if (await this.#deps.reporter.status(engine, counts, [ready])) {
      this.#writtenMs = Date.now();
      if (news && !working && this.problem) this.#deps.reporter.event(engine, "Warning", ready);
    }
    return true;
  }
}
