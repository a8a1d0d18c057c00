// Tasks in a release of their own, whose tenant has a model Secret and whose engines may reach a mock provider.
import { join } from "node:path";
import { credentialsOfHeaders } from "@runassay/core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { command, condition, example, installRelease, newNamespace, until, type Release } from "../support/cluster.ts";
import { repository } from "../support/folders.ts";
import { startMockProvider } from "../support/mock-provider.ts";
import { ownAddress } from "./own-servers.ts";

const patience = { timeout: 400_000 };
const cleanUp = new AsyncDisposableStack();
const boundKey = "sk-bound-91c4e7a2";
let release: Release;
let mock: Awaited<ReturnType<typeof startMockProvider>>;

beforeAll(async () => {
  const host = await ownAddress();
  mock = cleanUp.use(await startMockProvider(() => "Answer: 41", { host }));
  const { namespace, apply } = cleanUp.use(await newNamespace("task"));
  await apply({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "models" },
    stringData: { OPENAI_API_KEY: boundKey },
  });
  cleanUp.defer(async () => {
    await command("helm", ["uninstall", "runassay", "-n", namespace, "--no-hooks", "--ignore-not-found"]);
  });
  const toMock = { to: [{ ipBlock: { cidr: `${host}/32` } }], ports: [{ port: Number(new URL(mock.url).port) }] };
  release = await installRelease(namespace, {
    tenants: { default: { modelSecret: "models" } },
    engines: { task: { env: { OPENAI_BASE_URL: mock.url } } },
    networkPolicy: { privateEgress: [toMock] },
  });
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
