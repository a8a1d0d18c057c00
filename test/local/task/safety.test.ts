import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { credentialsOfHeaders } from "@runassay/core";
import { createClient } from "@runassay/edge/client";
import { expect, it } from "vitest";
import { createKey, runassay, startCli, startServer } from "../../support/cli.ts";
import { diffOf } from "../../support/diff.ts";
import { tempFolder } from "../../support/folders.ts";
import { startMockProvider } from "../../support/mock-provider.ts";
import { manifestOf, shopFiles } from "../../support/shop.ts";

it("resumes a killed run without repeating a stored call", async () => {
  using home = tempFolder();
  const asked = () => mock.requests.map(({ prompt }) => prompt.at(-1));
  await using mock = await startMockProvider(() =>
    mock.requests.length === 3 ? new Promise(() => undefined) : "done",
  );
  const subtasks = ["a", "b", "c", "d"].map((id, at, ids) => ({ id, prompt: id, dependsOn: ids.slice(0, at) }));
  await using doomed = startCli(["run", "-"], {
    home: home.path,
    env: mock.env,
    input: manifestOf({ task: { subtasks } }),
  });
  await expect.poll(asked).toEqual(["a", "b", "c"]);
  await doomed.stop("SIGKILL");

  // This shell has no key. The run has kept its own.
  const [{ id }] = (await runassay(["runs", "list", "--json"], { home: home.path })).json().runs;
  const run = (await runassay(["runs", "wait", id, "--json"], { home: home.path })).json();
  expect(run).toMatchObject({ phase: "Succeeded", attempt: 2, result: { usage: { calls: 4 } } });
  expect(asked()).toEqual(["a", "b", "c", "c", "d"]);
  expect(run.result.nodes.map((node: any) => node.replayed)).toEqual([true, true, undefined, undefined]);
});

it("leaves a caller's key in no log, trace, artifact, error, run or stored byte, though the provider echoes it", async () => {
  using home = tempFolder();
  const printsEnv = diffOf(shopFiles, { "price.js": `console.log("ENV", process.env);\n${shopFiles["price.js"]}` });
  await using mock = await startMockProvider(({ model, headers: { authorization } }) => {
    if (model === "patcher") return printsEnv;
    if (model === "echo") return `Answer: ${authorization}`;
    if (model === "garbled")
      return new Response(`data: {${authorization}\n\n`, { headers: { "content-type": "text/event-stream" } });
    return Response.json({ error: { message: `Incorrect key: ${authorization}` } }, { status: 401 });
  });
  await using collector = await startMockProvider(() => Response.json({}));
  const env = { ...mock.env, RUNASSAY_LOG_LEVEL: "debug", OTEL_EXPORTER_OTLP_ENDPOINT: new URL(collector.url).origin };
  const key = await createKey(home.path);
  await using server = await startServer({ home: home.path, env });
  const api = createClient({ url: server.url, key });
  const options = { credentials: credentialsOfHeaders(new Headers(mock.headers)), waitSeconds: 100 };

  const ensemble = ["echo", "garbled", "refusing"].map((model) => ({ model }));
  const verify = { source: { files: shopFiles }, test: ["node", "--test"] };
  const voted = await api.submit({ task: { prompt: "?", ensemble } }, options);
  const gated = await api.submit({ task: { prompt: "?", model: "patcher", verify, maxRepairs: 0 } }, options);
  const shown: unknown[] = [await api.submit({ task: { prompt: "?", provider: "groq" } }, options).catch(String)];
  for (const id of [voted.id, gated.id, (gated.result as any).checks[0].runId]) {
    shown.push(await api.getRun(id), await api.listEvents(id), atob((await api.getReceipt(id)).payload));
    for (const { name } of await api.listArtifacts(id)) shown.push(await text(api.readArtifact(id, name)));
  }
  await server.stop();
  const files = readdirSync(home.path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const places = {
    shown: JSON.stringify(shown),
    log: server.output.stderr,
    traces: JSON.stringify(collector.requests.map(({ body }) => body)),
    stored: files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join(),
  };
  // Each place holds what would have come with the key.
  expect(places).toEqual({
    shown: expect.stringMatching(/Incorrect key: Bearer \[redacted\][^]*ENV/),
    log: expect.stringContaining(voted.id),
    traces: expect.stringContaining("model call"),
    stored: expect.stringContaining("Answer: Bearer [redacted]"),
  });
  expect(Object.entries(places).flatMap(([place, all]) => (all.includes(mock.key) ? [place] : []))).toEqual([]);
});
