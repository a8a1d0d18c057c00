// On one machine, a model key goes only to the address that it came with.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { modelSettings } from "@runassay/core";
import { localCredentials } from "@runassay/edge/provider-env";
import { endpointOf } from "@runassay/engines/models/endpoint";
import { expect, it } from "vitest";
import { bin, cliEnv, createKey, startServer } from "../../support/cli.ts";
import { tempFolder } from "../../support/folders.ts";
import { connectMcp, httpTransport } from "../../support/mcp.ts";
import { startMockProvider } from "../../support/mock-provider.ts";

const task = { prompt: "How many?", model: "mock" };
const unset = Object.fromEntries(Object.keys(modelSettings(process.env)).map((name) => [name, ""]));
const chosen = { RUNASSAY_MCP_PROVIDER: "openai", RUNASSAY_MCP_PROVIDER_MODEL: "mock" };

async function startProvider() {
  const mock = await startMockProvider(() => "41");
  const keysSeen = () => mock.requests.map(({ headers }) => headers.authorization?.replace("Bearer ", ""));
  return { ...mock, keysSeen, with: (key: string) => ({ OPENAI_BASE_URL: mock.url, OPENAI_API_KEY: key }) };
}

async function runAsClient(home: string, variables: Record<string, string>, more = {}) {
  const env = cliEnv({ home, env: { ...unset, ...variables } });
  await using mcp = await connectMcp(new StdioClientTransport({ command: process.execPath, args: [bin, "mcp"], env }));
  return await mcp.call("run_task", { ...task, ...more });
}

it("keeps apart the keys and addresses of clients that share a detached server", async () => {
  using home = tempFolder();
  await using first = await startProvider();
  await using second = await startProvider();
  await runAsClient(home.path, { ...first.with("first"), VLLM_BASE_URL: first.url });
  const { pid, url } = JSON.parse(readFileSync(join(home.path, "server.json"), "utf8"));
  using _server = { [Symbol.dispose]: () => void process.kill(pid, "SIGKILL") };

  await runAsClient(home.path, { ...second.with("chosen"), ...chosen });
  await runAsClient(home.path, second.with("usual"));
  await runAsClient(home.path, { VLLM_BASE_URL: second.url }, { provider: "vllm" });
  await expect(runAsClient(home.path, {})).rejects.toThrow(/MODEL_KEY_REQUIRED/);

  const key = await createKey(home.path);
  const vllm = { "x-provider": "vllm", "x-provider-key": "caller" };
  await using caller = await connectMcp(httpTransport(`${url}/mcp`, key, vllm));
  expect(JSON.stringify(await caller.call("run_task", task))).toContain("must set VLLM_BASE_URL");

  const variables = { "x-provider-variables": new URLSearchParams(second.with("stranger")).toString() };
  await using stranger = await connectMcp(httpTransport(`${url}/mcp`, key, variables));
  await expect(stranger.call("run_task", task)).rejects.toThrow(/FORBIDDEN/);
  expect([first.keysSeen(), second.keysSeen()]).toEqual([["first"], ["chosen", "usual", undefined]]);
});

it("uses the key of a server that was started by hand, unless the client chooses its own", async () => {
  using home = tempFolder();
  await using servers = await startProvider();
  await using clients = await startProvider();
  await using _server = await startServer({ home: home.path, env: { ...unset, ...servers.with("server") } });
  await runAsClient(home.path, clients.with("unchosen"));
  await runAsClient(home.path, { ...chosen, OPENAI_API_KEY: "gateway" });
  await runAsClient(home.path, { ...chosen, ...clients.with("own") });
  expect([servers.keysSeen(), clients.keysSeen()]).toEqual([["server", "gateway"], ["own"]]);
});

it("keeps a command's addresses for its run, whichever process takes it over", async () => {
  const azure = { AZURE_OPENAI_API_KEY: "key", AZURE_OPENAI_ENDPOINT: "https://own.example" };
  const credentials = (await localCredentials({ OPENAI_API_KEY: "key", VLLM_API_KEY: "key", ...azure }))!;
  const other = "https://other.example";
  const env = { OPENAI_BASE_URL: other, AZURE_OPENAI_BASE_URL: other, VLLM_BASE_URL: other };
  const addressOf = (provider: any) => endpointOf({ provider, model: "m" }, { credentials, env }).baseUrl;
  expect(addressOf("openai")).toBe("https://api.openai.com/v1");
  expect(addressOf("azure_openai")).toBe("https://own.example/openai");
  expect(() => addressOf("vllm")).toThrow(/must set VLLM_BASE_URL/);
});
