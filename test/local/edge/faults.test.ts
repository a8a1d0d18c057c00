// Ten faults that other MCP servers have had.
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createClient } from "@runassay/edge/client";
import { toolNamesBySet } from "@runassay/edge/mcp/toolsets";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { afterAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { bin, cliEnv } from "../../support/cli.ts";
import { openEdge } from "../../support/edge.ts";
import { connectMcp, httpTransport, postMcp } from "../../support/mcp.ts";
import { processTree } from "../../support/processes.ts";
import { startProxy } from "../../support/proxy.ts";
import { spec } from "../contract/services.ts";
import { openHeldRuns } from "./held-runs.ts";
import { connectByOAuth, isCallback, sdks } from "./oauth-support.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());
const services = resources.use(await openHeldRuns());
const edge = resources.use(await openEdge(services));
const key = await edge.key("acme", ["read", "write", "full"]);
const [mcpUrl, rest] = [`${edge.url}/mcp`, createClient({ url: edge.url, key })];

const resultOf = async (response: Promise<Response>) => ((await (await response).json()) as any).result;
const waitFor = (runId: string, signal?: AbortSignal, more = {}) =>
  postMcp(mcpUrl, key, "tools/call", { name: "get_run", arguments: { runId, waitSeconds: 50 }, ...more }, { signal });
const withProgress = { _meta: { progressToken: 1 } };

it("1. serves successive calls, and one sign-in, from different replicas", async () => {
  const targets: string[] = [];
  await using proxy = await startProxy(targets);
  await using pair = await openEdge(services, { publicUrl: proxy.url });
  targets.push(pair.direct, (await pair.replica()).direct);
  const ada = await pair.member("acme");
  const allow = async (start: URL) => (await ada.submit(await ada.open(start), { step: "allow" }, isCallback)).url;
  for (const sdk of Object.values(sdks)) {
    await using mcp = await connectByOAuth(sdk, `${proxy.url}/mcp`, allow);
    const { id } = (await mcp.client.callTool({ name: "verify_patch", arguments: spec().verify })).structuredContent;
    const read = await mcp.client.callTool({ name: "get_run", arguments: { runId: id } });
    expect(read.structuredContent).toMatchObject({ id, verdict: "PASSED" });
  }
  expect(new Set(proxy.seen.map(({ target }) => target)).size).toBe(2);
});

it("2. gives each of overlapping calls with one JSON-RPC id its own result", async () => {
  const patches = ["held 2a", "held 2b"];
  const runs = await Promise.all(patches.map((patch) => rest.submit(spec(patch))));
  const waiting = runs.map(({ id }) => resultOf(waitFor(id)));
  for (const patch of patches.toReversed()) services.release(patch);
  const summaries = (await Promise.all(waiting)).map(({ structuredContent }) => structuredContent.summary);
  expect(summaries).toEqual(["Saw held 2a.", "Saw held 2b."]);
});

it("3. goes on with a run, and with other calls, when its caller hangs up", async () => {
  const leaving = new AbortController();
  const call = { name: "verify_patch", arguments: spec("held 3").verify, ...withProgress };
  await postMcp(mcpUrl, key, "tools/call", call, { signal: leaving.signal });
  const { id } = (await rest.listRuns({ limit: 1 })).runs[0]!;
  const staying = resultOf(waitFor(id));
  leaving.abort();
  services.release("held 3");
  expect((await staying).structuredContent).toMatchObject({ phase: "Succeeded", summary: "Saw held 3." });
});

it("4. keeps no process, timer or request after hundreds of calls have finished or been abandoned", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const [held, done] = [await rest.submit(spec("held 4")), await rest.submit(spec(), { waitSeconds: 50 })];
  const timers = () => process.getActiveResourcesInfo().filter((name) => name === "Timeout").length;
  const before = { timers: timers(), processes: processTree(process.pid).length };
  const responses: WeakRef<object>[] = [];
  const note = (_: unknown, response: object) => responses.push(new WeakRef(response));
  edge.server.on("request", note);
  for (let round = 0; round < 6; round++) {
    const leaving = new AbortController();
    const many = (call: () => Promise<unknown>) => Promise.all(Array.from({ length: 25 }, call));
    await many(() => waitFor(held.id, leaving.signal, withProgress));
    await many(() => resultOf(waitFor(done.id)));
    leaving.abort();
  }
  edge.server.off("request", note);
  expect(responses).toHaveLength(300);
  await expect
    .poll(() => (collect(), responses.filter((response) => response.deref()).length), { interval: 500 })
    .toBeLessThan(5);
  await expect.poll(timers).toBeLessThan(before.timers + 10);
  expect(processTree(process.pid).length).toBeLessThanOrEqual(before.processes);
  services.release("held 4");
});

it("5. answers an expired token with 401 and a challenge", async () => {
  const ada = await edge.member("acme");
  await using mcp = await connectByOAuth(
    sdks["the first SDK"],
    mcpUrl,
    async (start) => (await ada.submit(await ada.open(start), { step: "allow" }, isCallback)).url,
  );
  const usage = () => postMcp(mcpUrl, mcp.kept.tokens.access_token, "tools/call", { name: "usage" });
  expect((await usage()).status).toBe(200);
  await edge.db.updateTable("oauth_records").set({ expires_at: 1 }).where("model", "=", "AccessToken").execute();
  const refused = await usage();
  expect([refused.status, refused.headers.get("www-authenticate")]).toEqual([
    401,
    `Bearer error="invalid_token", scope="read write", resource_metadata="${edge.url}/.well-known/oauth-protected-resource/mcp"`,
  ]);
});

it("6. advertises only its public address, whatever the proxy's headers say", async () => {
  const publicUrl = "https://runassay.example:8443";
  await using behind = await openEdge(services, { publicUrl });
  await using proxy = await startProxy([behind.direct], { "x-forwarded-host": "inner", "x-forwarded-proto": "http" });
  const documents = ["oauth-protected-resource/mcp", "oauth-authorization-server", "openid-configuration"];
  const said = [
    (await postMcp(`${proxy.url}/mcp`, "", "tools/list")).headers.get("www-authenticate")!,
    await (await postMcp(`${proxy.url}/mcp`, key, "tools/call", { name: "create_upload" })).text(),
    ...(await Promise.all(documents.map(async (name) => (await fetch(`${proxy.url}/.well-known/${name}`)).text()))),
  ];
  for (const text of said) expect(new Set(text.match(/https?:\/\/[^/"]+/g))).toEqual(new Set([publicUrl]));
});

it("7. serves /mcp/ as it does /mcp, without a redirect", async () => {
  for (const url of [mcpUrl, `${mcpUrl}/`]) {
    expect(await postMcp(url, key, "tools/list")).toMatchObject({ status: 200, redirected: false });
  }
});

it("8. keeps a quiet stream open with comments", async () => {
  const { id } = await rest.submit(spec("held 8"));
  await expect.poll(async () => (await rest.getRun(id)).phase).toBe("Running");
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const headers = {
    "x-api-key": key,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const params = { name: "get_run", arguments: { runId: id, waitSeconds: 50 } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const streams = [
    await fetch(`${edge.url}/v1/runs/${id}/events`, { headers }),
    await waitFor(id, undefined, withProgress),
    await fetch(mcpUrl, { method: "POST", headers, body }),
  ];
  await vi.advanceTimersByTimeAsync(180_000);
  services.release("held 8");
  for (const stream of streams) expect(await stream.text()).toMatch(/(^:.*\n\n[^]*?){6}Saw held 8/m);
});

it("9. lists every tool with a plain, closed object as its input", async () => {
  const { tools } = await resultOf(
    postMcp(`${mcpUrl}?toolsets=${Object.keys(toolNamesBySet([])).join()}`, key, "tools/list"),
  );
  expect(tools.map(({ name }: any) => name)).toEqual(Object.values(toolNamesBySet([])).flat());
  for (const { name, inputSchema } of tools) {
    expect(inputSchema, name).toMatchObject({ type: "object", additionalProperties: false });
    expect(
      Object.keys(inputSchema).filter((word) => /^(oneOf|anyOf|allOf|\$ref)$/.test(word)),
      name,
    ).toEqual([]);
  }
});

describe.each(["HTTP", "stdio"])("10. when a stream dies, over %s", (way) => {
  async function cutCall(mode: "auto" | "legacy") {
    const patch = `held ${way} ${mode}`;
    const proxy = resources.use(await startProxy([edge.url, (await edge.replica()).url]));
    const env = cliEnv({ env: { RUNASSAY_URL: proxy.url, RUNASSAY_API_KEY: key } });
    const stdio = () => new StdioClientTransport({ command: process.execPath, args: [bin, "mcp"], env });
    const mcp = resources.use(
      await connectMcp(way === "HTTP" ? httpTransport(`${proxy.url}/mcp`, key) : stdio(), mode),
    );
    const [told, broken] = [Promise.withResolvers<string>(), Promise.withResolvers<Error>()];
    Object.assign(mcp.client, { onerror: broken.resolve });
    const call = mcp.client.callTool(
      { name: "verify_patch", arguments: spec(patch).verify },
      // Past the test's own limit, so that no time-out can stand in for the answer.
      { onprogress: ({ message }) => told.resolve(message!), timeout: 600_000 },
    );
    const runId = /^Run (\w+):/.exec(await told.promise)![1];
    proxy.cut();
    return { mcp, call, runId, broken: broken.promise, release: () => services.release(patch) };
  }

  it("a 2026 caller hears of it, and fetches the result by the id that it was told", async () => {
    const { mcp, call, runId, broken, release } = await cutCall("auto");
    // The official client reports a broken HTTP stream to onerror, and leaves the call open.
    const heard = await Promise.race([
      call.then(({ content }) => JSON.stringify(content), String),
      broken.then(String),
    ]);
    expect(heard).toMatch(way === "HTTP" ? /disconnected/ : /UNAVAILABLE.*list_runs/);
    release();
    expect(await mcp.call("get_run", { runId, waitSeconds: 50 })).toMatchObject({ verdict: "PASSED" });
  });

  it("a 2025 caller picks it up, and gets the result", async () => {
    const { call, runId, release } = await cutCall("legacy");
    release();
    expect((await call).structuredContent).toMatchObject({ id: runId, verdict: "PASSED" });
  });
});
