// The test cluster, with its NetworkPolicies accepted and ignored for a while.
import { expect, it } from "vitest";
import { command, sharedRelease } from "../../support/cluster.ts";
import { newEngine } from "../own-engine.ts";
import { watchedServer } from "../own-servers.ts";

async function setPolicy(mode: string) {
  await command("test-cluster", ["network-policy", mode]);
}

it("starts no code where policies are ignored", async (context) => {
  const release = await sharedRelease();
  const api = await release.client();
  await using cleanUp = new AsyncDisposableStack();
  const { visiting, visits } = await watchedServer(release, cleanUp);
  context.onTestFinished(() => setPolicy(process.env.TEST_CLUSTER_NETWORK_POLICY ?? "on"));
  await setPolicy("off");

  // By default, a pod gives a late policy 30 s.
  const engine = await newEngine(release, context, ({ env }) => ({ env: { ...env, RUNASSAY_SEAL_WAIT_SECONDS: "1" } }));
  const { toolchain } = engine.quick.verify;
  const run = await api.submit({ verify: { ...visiting, toolchain } }, { waitSeconds: 110 });
  expect(run).toMatchObject({
    verdict: "NOT_RUN",
    result: null,
    findings: [{ code: "NETWORK_NOT_SEALED", message: expect.stringContaining("NetworkPolicy support") }],
  });
  const logs = (await api.listArtifacts(run.id)).filter(({ name }) => name.startsWith("logs/"));
  expect([logs, visits]).toEqual([[], []]);
});
