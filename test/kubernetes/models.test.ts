// Tasks and questions in a release of their own, whose tenant has a model Secret.
import { join } from "node:path";
import { credentialsOfHeaders } from "@runassay/core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { acmeFolder, acmeModel } from "../support/acme.ts";
import { runassay } from "../support/cli.ts";
import { condition, example, until, type Release } from "../support/cluster.ts";
import { repository } from "../support/folders.ts";
import { releaseWithModel } from "../support/model-release.ts";

const patience = { timeout: 400_000 };
const cleanUp = new AsyncDisposableStack();
let release: Release;
let mock: Awaited<ReturnType<typeof releaseWithModel>>["mock"];
let boundKey: string;

beforeAll(async () => {
  ({ release, mock, boundKey } = await releaseWithModel(cleanUp, "models", () => "Answer: 41"));
}, patience.timeout);
afterAll(() => cleanUp.disposeAsync());

it("runs the example from kubectl apply, in a task pod, on the tenant's key", patience, async () => {
  await release.kubectl(["apply", "-f", join(repository, "deploy/examples/task.yaml")]);
  const { status } = await release.finished("count-the-pallets");
  expect(status).toMatchObject({
    phase: "Succeeded",
    verdict: "NOT_RUN",
    summary: expect.stringContaining("41 (3 of 3 votes)"),
  });
  expect(status.pod).toContain("task");
  expect(mock.requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill(`Bearer ${boundKey}`));
});

it("has a patch judged in a verify pod", patience, async () => {
  const { patch, ...verify } = example.spec.verify;
  mock.script = () => patch;
  const run = await release.finished(await release.createRun({ task: { prompt: "Round half up.", verify } }));
  expect([run.status.verdict, condition(run, "Passed").status]).toEqual(["PASSED", "True"]);
});

it("refuses a Run whose provider has no key", patience, async () => {
  const { status } = await release.finished(await release.createRun({ task: { prompt: "?", provider: "anthropic" } }));
  expect(status).toMatchObject({ phase: "Failed", findings: [{ code: "MODEL_KEY_REQUIRED" }] });
});

it("resumes in another pod without repeating a stored call, and shows the caller's key nowhere", patience, async () => {
  mock.requests.length = 0;
  mock.script = ({ headers }) =>
    mock.requests.length === 2 ? new Promise(() => undefined) : `${headers.authorization}`;
  const api = await release.client();
  const subtasks = [
    { id: "a", prompt: "a" },
    { id: "b", prompt: "b", dependsOn: ["a"] },
  ];
  const { id } = await api.submit(
    { task: { subtasks } },
    { credentials: credentialsOfHeaders(new Headers(mock.headers)) },
  );
  await until(
    async () => mock.requests.length,
    (count) => count === 2,
  );
  await release.kubectl(["delete", "pod", (await api.getRun(id)).worker!, "--force", "--grace-period=0"]);
  const run = await api.getRun(id, { waitSeconds: 200 });
  expect(run).toMatchObject({ phase: "Succeeded", attempt: 2, result: { text: "Bearer [redacted]" } });
  expect(mock.requests.map(({ prompt, headers }) => [prompt.at(-1), headers.authorization])).toEqual(
    ["a", "b", "b"].map((subtask) => [subtask, `Bearer ${mock.key}`]),
  );

  const pods = (await release.list("pods")).filter(({ status }) => status.phase === "Running");
  const logs = await Promise.all(
    pods.map(({ metadata }) => release.kubectl(["logs", metadata.name, "--all-containers"]).catch(String)),
  );
  const resources = await until(
    () => release.kubectl(["get", "runs,events,pods", "-o", "json"]),
    (json) => json.includes(id),
  );
  expect(logs.join()).toContain(id);
  expect([...logs, resources].filter((text) => text.includes(mock.key) || text.includes(boundKey))).toEqual([]);
});

it("ingests through the edge, and answers the example Run with checked quotes", patience, async () => {
  mock.script = acmeModel;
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
