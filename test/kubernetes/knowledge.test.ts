// The vector store with the model of its image, and ask from `kubectl apply`, in a release whose tenant has a model Secret.
import { join } from "node:path";
import { expect, it } from "vitest";
import { acmeFolder, acmeModel } from "../support/acme.ts";
import { runassay } from "../support/cli.ts";
import { command, installRelease, newNamespace } from "../support/cluster.ts";
import { repository } from "../support/folders.ts";
import { startMockProvider } from "../support/mock-provider.ts";
import { ownAddress } from "./own-servers.ts";

it("ingests through the edge, and answers the example Run with checked quotes", { timeout: 500_000 }, async () => {
  await using cleanUp = new AsyncDisposableStack();
  const host = await ownAddress();
  const mock = cleanUp.use(await startMockProvider(acmeModel, { host }));
  const { namespace, apply } = cleanUp.use(await newNamespace("knowledge"));
  await apply({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "models" },
    stringData: { OPENAI_API_KEY: mock.key },
  });
  cleanUp.defer(async () => {
    await command("helm", ["uninstall", "runassay", "-n", namespace, "--no-hooks", "--ignore-not-found"]);
  });
  const release = await installRelease(namespace, {
    tenants: { default: { modelSecret: "models" } },
    engines: { ask: { minPods: 1, env: { OPENAI_BASE_URL: mock.url } } },
    toolchains: { node: { verify: { minPods: 0 } } },
    networkPolicy: {
      privateEgress: [{ to: [{ ipBlock: { cidr: `${host}/32` } }], ports: [{ port: Number(new URL(mock.url).port) }] }],
    },
  });

  const env = { RUNASSAY_URL: release.url, RUNASSAY_API_KEY: await release.newKey() };
  const cli = async (...args: string[]) => (await runassay([...args, "--json"], { env })).json();
  expect(await cli("ingest", "--collection", "acme", acmeFolder)).toMatchObject({ added: 10, failed: [] });
  // Only the model finds this, as it shares no word with the passage. A release without the model's image must say that it has none.
  const withoutModel = release.values.knowledge?.embeddings === "none";
  expect(await cli("search", "doctorate university")).toMatchObject(
    withoutModel ? { mode: "lexical", hits: [] } : { mode: "hybrid", hits: { 0: { title: "Imara Voss" } } },
  );

  await release.kubectl(["apply", "-f", join(repository, "deploy/examples/ask.yaml")]);
  const { status } = await release.finished("who-made-it");
  expect(status).toMatchObject({ phase: "Succeeded", summary: "Answered, with 4 checked quotes." });
  expect((await cli("runs", "get", status.runId)).result.answer).toMatch(/Imara Voss.*ETH Zurich/);
});
