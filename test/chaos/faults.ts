// Each fault, and how often it comes in a hundred. One that could miss its mark waits for the proof that it hit.
import { setTimeout as sleep } from "node:timers/promises";
import { command, kube, ownAddress, until } from "../support/cluster.ts";
import { cases, type CaseName } from "./cases.ts";
import type { Load } from "./load.ts";
import type { Stage } from "./stage.ts";

export interface Scene extends Stage {
  load: Load;
  pick: <T>(values: T[]) => T;
}

interface Fault {
  share: number;
  /** Settles when the fault has ended, with what else must then happen before the release is whole. */
  strike: (scene: Scene) => Promise<{ restored?: () => Promise<unknown> } | void>;
}

const node = (...args: (string | number)[]) => command("test-cluster", args.map(String));
const idOf = ({ containerID }: any): string => containerID.replace(/^.*\/\//, "");
const containersOf = (pod: any): any[] => pod.status.containerStatuses ?? [];
const isUp = (pod: any) => !pod.metadata.deletionTimestamp && containersOf(pod)[0]?.state.running;

/** The agent comes first, so that it concludes nothing from its sandbox's end. */
async function killPod(pod: any) {
  const [first, ...rest] = containersOf(pod);
  await node("kill", idOf(first));
  // These may have ended with the first.
  for (const container of rest) await node("kill", idOf(container)).catch(String);
}

/** Kills a pod's processes, and gives the wait for their successors. */
async function kill({ release, pick }: Scene, component: string, name?: string) {
  const pods = await release.podsOf(component);
  const victim = pick(pods.filter((pod) => isUp(pod) && (!name || pod.metadata.name === name)));
  await killPod(victim);
  const isNew = (container: any) => container?.ready && container.containerID !== containersOf(victim)[0].containerID;
  const restored = () =>
    until(
      () => release.podsOf(component),
      (now) => now.filter((pod) => isNew(containersOf(pod)[0])).length >= pods.length,
    );
  return { victim, restored };
}

const killed = (component: string, share: number): Fault => ({ share, strike: (scene) => kill(scene, component) });

/** Submits a run, and gives the pod that holds it once `underWay` does. */
async function holderOf(scene: Scene, name: CaseName, spec: object, underWay: (run: any) => unknown) {
  const { submission } = scene.load.submit(name, "REST", spec);
  const look = async () => submission.runId && scene.api.getRun(submission.runId).catch(() => undefined);
  const run: any = await until(look, (seen) => seen && underWay(seen));
  return scene.release.get("pods", run.worker);
}

function cut(neighbour: string, seconds: number, share: number): Fault {
  return {
    share,
    async strike({ release }) {
      const addressesOf = async (component: string) =>
        (await release.podsOf(component)).filter(isUp).map(({ status }) => status.podIP);
      const others = neighbour === "API server" ? [await ownAddress()] : await addressesOf(neighbour);
      await node("cut", seconds, (await addressesOf("orchestrator")).join(), others.join());
      await sleep(1000 * seconds);
    },
  };
}

/** Longer than a lease, and than gRPC waits for a silent peer. */
const pastLease = 25;

export const faults = {
  "Kill an edge": killed("edge", 11),
  "Kill an orchestrator": killed("orchestrator", 14),
  "Kill an evidence service": killed("evidence", 11),
  "Kill a vector store": killed("vectorstore", 8),
  "Kill the operator's leader": {
    share: 3,
    async strike(scene) {
      const { holderIdentity } = (await scene.release.get("leases", "runassay-operator")).spec;
      return kill(scene, "operator", holderIdentity.split("_")[0]);
    },
  },
  "Kill Postgres": killed("postgres", 7),
  "Kill NATS, and delete its data": {
    share: 7,
    async strike(scene) {
      const { victim, restored } = await kill(scene, "nats");
      await scene.release.kubectl(["delete", "pod", victim.metadata.name, "--grace-period=1", "--wait=false"]);
      return { restored };
    },
  },
  "Kill a task pod during a model call": {
    share: 7,
    async strike(scene) {
      const { spec, calls, release } = scene.model.heldTask();
      await holderOf(scene, "prompt", spec, () => calls.length > 0)
        .then(killPod)
        .finally(release);
    },
  },
  "Kill a verify pod during its tests": {
    share: 4,
    async strike(scene) {
      await killPod(await holderOf(scene, "slowPatch", cases.slowPatch.spec, ({ progress }) => progress));
    },
  },
  "Kill an ask or mathematics pod": {
    share: 8,
    async strike({ release, load, pick }) {
      const [pool, name] = pick([
        ["ask", "question"],
        ["atlas", "starlike"],
        ["convex", "leastSquares"],
        ["yamada", "knots"],
      ] as const);
      const pods = await release.list("pods", { labelSelector: `runassay.dev/engine=${pool},!runassay.dev/retiring` });
      load.submit(name, "REST");
      await killPod(pods.find(isUp));
    },
  },
  "Freeze an engine past its lease": {
    share: 2,
    async strike(scene) {
      const { spec, calls, release } = scene.model.heldTask();
      const agent = idOf(containersOf(await holderOf(scene, "prompt", spec, () => calls.length > 0))[0]);
      await node("freeze", agent);
      // It wakes to a wrong answer while its successor still waits, so only the fence keeps that from the run.
      calls[0]!("Answer: stale");
      await until(
        async () => calls.length,
        (count) => count > 1,
      ).finally(() => node("thaw", agent));
      await sleep(2000);
      release();
    },
  },
  "Restart the API server": {
    share: 2,
    async strike() {
      await node("restart-api-server");
      return { restored: () => until(() => kube.get("/version").catch(() => undefined), Boolean) };
    },
  },
  "Fill the artifact store": {
    share: 3,
    async strike({ release, load }) {
      const volume = await release.kubectl(["get", "pvc", "-o", "jsonpath={.items[0].spec.volumeName}"]);
      const since = `--since-time=${new Date().toISOString()}`;
      await node("fill", volume);
      try {
        load.submit("noisyPatch", "REST");
        const log = () => release.kubectl(["logs", "runassay-postgres-0", since]).catch(String);
        await until(log, (lines) => lines.includes("No space left on device"));
        await sleep(5000);
      } finally {
        await node("free", volume);
      }
    },
  },
  "Cut off from the edge for 3 s": cut("edge", 3, 2),
  "Cut off from the operator for 3 s": cut("operator", 3, 2),
  "Cut off from evidence for 3 s": cut("evidence", 3, 1),
  "Cut off from the engines for 3 s": cut("engine", 3, 1),
  "Cut off from Postgres for 3 s": cut("postgres", 3, 1),
  "Cut off from NATS for 3 s": cut("nats", 3, 2),
  "Cut off from the API server for 3 s": cut("API server", 3, 1),
  "Cut off from evidence for 25 s": cut("evidence", pastLease, 1),
  "Cut off from the engines for 25 s": cut("engine", pastLease, 1),
  "Cut off from Postgres for 25 s": cut("postgres", pastLease, 1),
} satisfies Record<string, Fault>;
export type FaultName = keyof typeof faults;
