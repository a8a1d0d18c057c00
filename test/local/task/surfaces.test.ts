import { readFileSync } from "node:fs";
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { bin, cliEnv, createKey, runassay, startServer } from "../../support/cli.ts";
import { repository, tempFolder } from "../../support/folders.ts";
import { connectMcp, httpTransport } from "../../support/mcp.ts";
import { startMockProvider } from "../../support/mock-provider.ts";
import { manifestOf } from "../../support/shop.ts";

const cleanUp = new AsyncDisposableStack();
const task = { prompt: "How many?", outputExtractor: "final_answer" };
const answered = { phase: "Succeeded", verdict: "NOT_RUN", result: { answer: "41" } };
let mock: Awaited<ReturnType<typeof startMockProvider>>;
let url: string;
let keys: Record<"default" | "other", string>;

beforeAll(async () => {
  mock = cleanUp.use(await startMockProvider(({ model }) => `Answer: ${model.endsWith("luna") ? 42 : 41}`));
  const home = cleanUp.use(tempFolder()).path;
  keys = { default: await createKey(home), other: await createKey(home, "other") };
  ({ url } = cleanUp.use(await startServer({ home, env: { ...mock.env, OPENAI_API_KEY: "sk-of-the-server" } })));
});
afterAll(() => cleanUp.disposeAsync());

const lastKey = () => mock.requests.at(-1)!.headers.authorization?.replace("Bearer ", "");
const remote = () => ({ RUNASSAY_URL: url, RUNASSAY_API_KEY: keys.other, RUNASSAY_MCP_PROVIDER_MODEL: "mock" });

function post(key: string, headers = {}) {
  return fetch(`${url}/v1/runs?wait=100`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json", ...headers },
    body: JSON.stringify({ task }),
  });
}

describe("the command line", () => {
  it("runs the example on the usual variables, and shows the votes", async () => {
    using home = tempFolder();
    const example = join(repository, "deploy/examples/task.yaml");
    const { status, stdout } = await runassay(["run", example], { home: home.path, env: mock.env });
    expect(stdout).toMatch(/Answer: 41 \(2 of 3 votes\)\. Nothing was checked\.[^]*42 +1 +- +gpt-6-luna/);
    expect(status).toBe(0);
  });

  it("sends a server its key only once a provider is chosen", async () => {
    const run = (env: object) =>
      runassay(["run", "-", "--json"], { input: manifestOf({ task }), env: { ...mock.env, ...env } });
    const unchosen = await run({ ...remote(), RUNASSAY_MCP_PROVIDER_MODEL: "" });
    expect([unchosen.status, unchosen.json().error.code]).toEqual([2, "MODEL_KEY_REQUIRED"]);
    expect((await run({ ...remote(), RUNASSAY_MCP_PROVIDER: "auto" })).json()).toMatchObject(answered);
    expect(lastKey()).toBe(mock.key);
  });
});

describe("REST", () => {
  it("uses the caller's key over the server's, which serves the default tenant alone", async () => {
    expect(await (await post(keys.default, mock.headers)).json()).toMatchObject(answered);
    expect([lastKey(), mock.requests.at(-1)!.model]).toEqual([mock.key, "mock"]);
    expect(await (await post(keys.default)).json()).toMatchObject(answered);
    expect(lastKey()).toBe("sk-of-the-server");
    const refused = await post(keys.other);
    expect([refused.status, await refused.json()]).toMatchObject([400, { error: { code: "MODEL_KEY_REQUIRED" } }]);
  });
});

describe("MCP", () => {
  it("gives a tool error, and not a 401, without a model key", async () => {
    await using mcp = await connectMcp(httpTransport(`${url}/mcp`, keys.other));
    await expect(mcp.call("run_task", task)).rejects.toThrow(/MODEL_KEY_REQUIRED/);
  });

  it("runs a task, then traces it and walks its evidence", async () => {
    await using mcp = await connectMcp(httpTransport(`${url}/mcp?toolsets=task,full`, keys.other, mock.headers));
    const subtasks = [
      { id: "a", prompt: "Count." },
      { id: "b", prompt: "Check.", dependsOn: ["a"] },
    ];
    const run = await mcp.call("run_task", { ...task, subtasks });
    expect(run).toMatchObject(answered);
    const runId = run.id;

    const traces = await mcp.call("get_traces", { runId, limit: 1 });
    expect(traces).toMatchObject({
      total: 2,
      nextOffset: 1,
      spans: [{ id: "a", model: "mock", attempts: 1, stopReason: "stop" }],
    });
    expect(JSON.stringify(traces)).not.toContain("Answer");
    const around = async (args: object) => (await mcp.call("navigate_evidence", { runId, ...args })).nodes;
    expect(await around({})).toMatchObject([{ id: "run" }, { id: "call:b" }, { id: "artifact:replies.json" }]);
    expect(await around({ nodeId: "call:a", depth: 2 })).toMatchObject([
      { type: "subtask", digest: expect.stringMatching(/^sha256:/) },
      { id: "call:b" },
      { id: "run" },
    ]);
    await expect(around({ nodeId: "call:z" })).rejects.toThrow(/NOT_FOUND/);
  });

  it("routes a graph without a model key", async () => {
    await using mcp = await connectMcp(httpTransport(`${url}/mcp?toolsets=full`, keys.other));
    const subtasks = ["a", "b", "c", "d"].map((id) => ({ id, description: id }));
    const dependencies = ["b", "c", "d"].map((to) => ({ from: "a", to, coupling: "weak" }));
    expect(await mcp.call("route_topology", { subtasks, dependencies })).toMatchObject({
      topology: "parallel",
      stages: [["a"], ["b", "c", "d"]],
      orchestrationValue: { advice: "proceed" },
    });
    const cyclic = mcp.call("route_topology", { subtasks, dependencies: [...dependencies, { from: "b", to: "a" }] });
    await expect(cyclic).rejects.toThrow(/a → b → a/);
  });

  it("runs the key command over stdio once for a submission, and never for a read", async () => {
    using folder = tempFolder({
      "key.cjs": `require("fs").appendFileSync(__dirname + "/runs", "x"); console.log("sk-printed");`,
    });
    const command = `"${process.execPath}" "${folder.path}/key.cjs"`;
    const env = cliEnv({
      env: { ...remote(), RUNASSAY_MCP_PROVIDER: "openai", RUNASSAY_MCP_PROVIDER_API_KEY_COMMAND: command },
    });
    await using mcp = await connectMcp(
      new StdioClientTransport({ command: process.execPath, args: [bin, "mcp"], env }),
      "legacy",
    );
    const { id } = await mcp.call("run_task", task);
    expect(await mcp.call("get_run", { runId: id })).toMatchObject(answered);
    expect([lastKey(), readFileSync(join(folder.path, "runs"), "utf8")]).toEqual(["sk-printed", "x"]);
  });
});
