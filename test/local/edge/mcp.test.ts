import { kinds } from "@runassay/core";
import { runResult } from "@runassay/edge/mcp/results";
import { startTracing } from "@runassay/mesh/telemetry/tracing";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { sql } from "kysely";
import { afterAll, describe, expect, it } from "vitest";
import { openEdge } from "../../support/edge.ts";
import { connectMcp, httpTransport, postMcp } from "../../support/mcp.ts";
import { spec } from "../contract/services.ts";
import { openHeldRuns } from "./held-runs.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());
const services = resources.use(await openHeldRuns());
const edge = resources.use(await openEdge(services));
const url = `${edge.url}/mcp`;
const [key, fullKey] = [await edge.key("acme"), await edge.key("acme", ["read", "write", "full"])];
const mcp = resources.use(await connectMcp(httpTransport(url, key)));

it("lists the default tools, each with a title and four hints, in at most 6,000 tokens", async () => {
  const { tools } = await mcp.client.listTools();
  for (const { name, title, annotations, outputSchema } of tools) {
    expect([typeof title, Object.keys(annotations!).length, outputSchema!.type], name).toEqual(["string", 4, "object"]);
  }
  expect(countTokens(JSON.stringify(tools))).toBeLessThanOrEqual(6000);
});

it("names the field of a bad argument, and the set of a tool that was not chosen", async () => {
  await expect(mcp.call("get_run", { run_id: "x" })).rejects.toThrow(/runId: is required.*unknown field/);
  await using narrow = await connectMcp(httpTransport(`${url}?toolsets=runs`, key));
  await expect(narrow.call("create_upload")).rejects.toMatchObject({ code: -32_602, message: /in the set verify/ });
});

it("answers a 2025 client's read as JSON, and its wait as a stream", async () => {
  const { id } = await mcp.call("verify_patch", spec().verify);
  async function getRun(args: object, as = key) {
    const headers = {
      authorization: `Bearer ${as}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": "2025-11-25",
    };
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "get_run", arguments: args } };
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(call) });
    return [response.headers.get("content-type"), await response.text()];
  }
  const finished = expect.stringContaining('"phase":"Succeeded"');
  expect(await getRun({ runId: id })).toEqual(["application/json", finished]);
  expect(await getRun({ runId: id, waitSeconds: 1 })).toEqual(["text/event-stream", finished]);
  expect((await getRun({ runId: id }, await edge.key("other")))[1]).toContain("NOT_FOUND");
});

it("reports usage, plans, capabilities and the tenant's own calls", async () => {
  await using own = await connectMcp(httpTransport(url, await edge.key("counted")));
  await own.call("verify_patch", spec().verify);
  await own.call("get_run", { runId: "none" }).catch(() => undefined);
  expect(await own.call("server_metrics")).toMatchObject({
    toolCalls: 2,
    toolErrors: 1,
    statusCounts: { NOT_FOUND: 1 },
  });
  expect(await own.call("usage")).toMatchObject({ tenant: "counted", used: 1, limit: null, phases: { Succeeded: 1 } });
  expect((await own.call("plan_catalog")).plans).toContainEqual(expect.objectContaining({ monthlyRuns: 50 }));
  const capabilities = await own.call("capabilities");
  expect(capabilities.kinds).toEqual(Object.keys(kinds));
  expect(capabilities.choices["yamada.operation"]).toContain("polynomial");
});

it("makes a run part of the trace that a call's _meta names", async () => {
  await using _tracing = await startTracing("edge", {});
  const traceId = "4bf92f3577b34da6a3ce929d0e0e4736";
  const _meta = { traceparent: `00-${traceId}-00f067aa0ba902b7-01` };
  const { structuredContent } = await mcp.client.callTool({ name: "verify_patch", arguments: spec().verify, _meta });
  const { rows } = await sql`select traceparent from runs where id = ${(structuredContent as any).id}`.execute(edge.db);
  expect(rows).toEqual([{ traceparent: expect.stringContaining(traceId) }]);
});

it("says what to call next, and keeps the text of a long batch short", async () => {
  const run = await mcp.call("verify_patch", spec().verify);
  const texts = (more: object) => runResult({ ...run, ...more }).content.map(({ text }: any) => text);
  expect(texts({})).toEqual([JSON.stringify(run), expect.stringContaining("get_receipt")]);
  expect(texts({ phase: "Running" })[1]).toContain(`get_run with {"runId":"${run.id}"`);
  const items = Array.from({ length: 5000 }, (_, at) => ({ id: `item-${at}`, result: { holds: true } }));
  expect(texts({ items }).join()).toMatch(/^.{0,2000}5000 items are left out.*itemLimit \d{3}\./);
  expect(runResult({ ...run, items }).structuredContent).toHaveProperty("items", items);
});

it("pages through a run's items", async () => {
  const { id } = await mcp.call("verify_patch", spec("items").verify);
  const { items } = await mcp.call("get_run", { runId: id, itemOffset: 1, itemLimit: 2 });
  expect(items).toEqual([{ id: "t" }, { id: "e" }]);
});

it("reads resources within the key's scopes and tenant", async () => {
  const read = async (client: typeof mcp, uri: string) =>
    JSON.parse(((await client.client.readResource({ uri })).contents[0] as any).text);
  await using full = await connectMcp(httpTransport(url, fullKey), "legacy");
  await using stranger = await connectMcp(httpTransport(url, await edge.key("other", ["read", "full"])));
  for (const { uri } of (await full.client.listResources()).resources) expect(await read(full, uri)).not.toEqual({});
  expect((await mcp.client.listResources()).resources.map(({ name }) => name)).toEqual(["server-info", "plans"]);
  const run = await mcp.call("verify_patch", spec().verify);
  for (const { uriTemplate } of (await full.client.listResourceTemplates()).resourceTemplates) {
    for (const other of [mcp, stranger])
      await expect(read(other, uriTemplate.replace("{runId}", run.id))).rejects.toThrow(/not found/);
  }
  expect(await read(full, `runassay://runs/${run.id}/summary`)).toEqual(run);
});

it("fills prompts, and names an argument that is missing", async () => {
  const { messages } = await mcp.client.getPrompt({ name: "run_prompt", arguments: { prompt: "Add", context: "" } });
  expect(messages[0]!.content).toMatchObject({ text: expect.stringContaining('{"prompt":"Add"}') });
  await expect(mcp.client.getPrompt({ name: "get_run_prompt" })).rejects.toThrow(/runId: is required/);
});

describe("for a client that declares the tasks extension", () => {
  const capabilities = { extensions: { "io.modelcontextprotocol/tasks": {} } };
  const ask = async (method: string, params: object, { as = key, at = url } = {}): Promise<any> =>
    (await postMcp(at, as, method, params, { capabilities })).json();
  const submit = async (patch: string) =>
    (await ask("tools/call", { name: "verify_patch", arguments: spec(patch).verify })).result;

  it("a slow run is a task that any replica completes, for its tenant alone", async () => {
    const { resultType, status, taskId } = await submit("held task");
    expect([resultType, status]).toEqual(["task", "working"]);
    const stranger = { as: await edge.key("other") };
    for (const method of ["tasks/get", "tasks/cancel"])
      expect((await ask(method, { taskId }, stranger)).error.code).toBe(-32_602);
    services.release("held task");
    const at = `${(await edge.replica()).url}/mcp`;
    await expect
      .poll(async () => (await ask("tasks/get", { taskId }, { at })).result)
      .toMatchObject({ status: "completed", result: { structuredContent: { id: taskId, verdict: "PASSED" } } });
  });

  it("cancelling the task cancels the run, and needs the scope write", async () => {
    const { taskId } = await submit("held and cancelled");
    expect((await ask("tasks/cancel", { taskId }, { as: await edge.key("acme", ["read"]) })).error.code).toBe(
      "FORBIDDEN",
    );
    await ask("tasks/cancel", { taskId });
    expect((await ask("tasks/get", { taskId })).result.status).toBe("cancelled");
    expect((await mcp.call("get_run", { runId: taskId })).phase).toBe("Cancelled");
  });
});
