import { setTimeout as sleep } from "node:timers/promises";
import { Label, parseInput } from "@runassay/core";
import { jsonVariable } from "@runassay/mesh";
import * as z from "zod";
import { connectKube, inCluster, unless } from "../kube/client.ts";
import { listAll } from "../kube/informer.ts";
import { pathOf, type KubeObject } from "../kube/objects.ts";
import { podLabels } from "../pools/pod-template.ts";
import { hasFinished, trimRun, type RunResource } from "../resources/run.ts";

const Config = z.object({
  RUNASSAY_NAMESPACE: Label,
  RUNASSAY_NAMESPACE_TENANTS: jsonVariable(z.record(Label, Label)),
});

const patienceMs = 45_000;

/**
 * Before an uninstall, while the operator and the NetworkPolicies still stand: ends the engines' pods and
 * cancels unfinished Runs. It gives up after a while, so that a broken release can still be removed.
 */
export async function main(): Promise<void> {
  const { RUNASSAY_NAMESPACE: home, RUNASSAY_NAMESPACE_TENANTS: tenants } = parseInput(Config, process.env);
  const kube = connectKube(inCluster());
  // A tenant's namespace may be gone, and its Role with it.
  const list = async <T extends KubeObject>(path: string, more = {}): Promise<T[]> =>
    (await unless([403], listAll<T>({ kube, path, ...more })))?.items ?? [];

  for (const { metadata } of await list<KubeObject>(pathOf("engines", { namespace: home }))) {
    await kube.remove(pathOf("engines", metadata), metadata.uid);
  }
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await sleep(500)) {
    const runs = await Promise.all(
      Object.keys(tenants).map((namespace) => list<RunResource>(pathOf("runs", { namespace }), { trim: trimRun })),
    );
    const unfinished = runs.flat().filter((run) => !run.spec.mirror?.tenant && !hasFinished(run));
    for (const { metadata } of unfinished.filter(({ spec }) => !spec.cancel)) {
      await unless([403, 404], kube.merge(pathOf("runs", metadata), { spec: { cancel: true } }));
    }
    const pods = await list(pathOf("pods", { namespace: home }), { labelSelector: podLabels.engine });
    if (unfinished.length === 0 && pods.length === 0) return;
  }
}
