import { pathOf } from "@runassay/operator/kube/objects";
import type { TestContext } from "vitest";
import { example, kube, slowVerify, uniqueName, until, type Release } from "../support/cluster.ts";

/** An Engine like verify-node but for the changes, until the test ends. It starts with no pod. */
export async function newEngine(release: Release, { onTestFinished }: TestContext, changes: (spec: any) => object) {
  const { apiVersion, kind, spec } = await release.get("engines", "verify-node");
  const toolchain = uniqueName("test");
  const name = `verify-${toolchain}`;
  await kube.create(pathOf("engines", release.place), {
    apiVersion,
    kind,
    metadata: { name },
    spec: { ...spec, minPods: 0, ...changes(spec) },
  });
  onTestFinished(async () => {
    await release.kubectl(["delete", "engine", name]);
  });
  return {
    name,
    quick: { verify: { ...example.spec.verify, toolchain } },
    slow: slowVerify(600, { toolchain }),
    pods: () => release.list("pods", { labelSelector: `runassay.dev/engine=${name}` }),
    status: (passes: (engine: any) => unknown) => until(() => release.get("engines", name), passes),
  };
}
