import { spawn } from "node:child_process";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { serve } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { afterAll, describe, expect, it } from "vitest";
import * as z from "zod";
import { acmeFolder, acmeModel, acmeQuestions, calls, finish, search, turnOf } from "../support/acme.ts";
import { bin, cliEnv, createKey, runassay, startServer } from "../support/cli.ts";
import { docxOf, pdfOf } from "../support/documents.ts";
import { openEdge } from "../support/edge.ts";
import { startEmbeddings } from "../support/embeddings.ts";
import { repository, tempFolder, writeFiles } from "../support/folders.ts";
import { openLocal } from "../support/local.ts";
import { connectMcp, httpTransport } from "../support/mcp.ts";
import { startMockProvider } from "../support/mock-provider.ts";
import { start } from "../support/processes.ts";

const resources = new AsyncDisposableStack();
const [model, embeddings] = [resources.use(await startMockProvider(acmeModel)), resources.use(await startEmbeddings())];
afterAll(() => resources.disposeAsync());

describe("runassay ingest", () => {
  it("reads every format, names a bad file, and then takes in only what changed", async () => {
    using home = tempFolder();
    using outside = tempFolder({ "secret.md": "payroll" });
    using folder = tempFolder({
      "docs/a.md": "# Pump\n\nalpha",
      "docs/b.txt": "bravo",
      "docs/deep/c.html": "<p>charlie",
      "docs/d.pdf": pdfOf(["delta"]),
      "docs/e.docx": docxOf(["echo"]),
      "docs/f.jsonl": '{"id":"f1","text":"foxtrot"}\n{"id":"f2","text":"golf"}',
      "docs/g.csv": "id,text\ng1,hotel",
      "docs/broken.pdf": "not a PDF",
      "docs/logo.png": "x",
      "docs/.env.txt": "password",
      "other/docs/a.md": "india",
    });
    symlinkSync(outside.path, join(folder.path, "docs/linked"));
    const cli = (args: string[], cwd = folder.path) =>
      runassay([...args, "--json"], { home: home.path, cwd, env: embeddings.env });
    const ids = async () => (await cli(["collections", "documents", "c"])).json().documents.map(({ id }: any) => id);

    const first = await cli(["ingest", "-c", "c", "docs"]);
    expect([first.status, first.stderr]).toEqual([1, expect.stringMatching(/^docs\/broken\.pdf: .*\n$/)]);
    expect(first.json()).toMatchObject({
      added: 8,
      failed: [{ id: "docs/broken.pdf" }],
      skipped: ["docs/linked", "docs/logo.png"],
    });
    expect((await cli(["search", "delta"])).json().hits[0]).toMatchObject({
      documentId: "docs/d.pdf",
      location: { page: 1 },
    });

    rmSync(join(folder.path, "docs/broken.pdf"));
    embeddings.texts = 0;
    const again = await cli(["ingest", "-c", "c", "."], join(folder.path, "docs"));
    expect([again.status, again.json().unchanged, embeddings.texts]).toEqual([0, 8, 0]);
    expect((await cli(["ingest", "-c", "c", "docs/deep/c.html", "other/docs"])).json()).toMatchObject({
      unchanged: 1,
      added: 1,
      deleted: 0,
    });

    rmSync(join(folder.path, "docs/b.txt"));
    writeFiles(folder.path, { "docs/a.md": "changed", "docs/f.jsonl": '{"id":"f1","text":"foxtrot"}\n{"id":"f2","te' });
    expect((await cli(["ingest", "-c", "c", "docs"])).json()).toMatchObject({
      updated: 1,
      deleted: 1,
      failed: [{ id: "docs/f.jsonl#2" }],
    });
    const kept = ["docs/a.md", "docs/d.pdf", "docs/deep/c.html", "docs/e.docx", "docs/f.jsonl#2", "f1", "f2", "g1"];
    expect(await ids()).toEqual([join(folder.path, "other/docs/a.md"), ...kept]);
  });

  it("refuses a missing path and an empty folder", async () => {
    using home = tempFolder();
    using empty = tempFolder();
    for (const path of [join(empty.path, "absent"), empty.path]) {
      expect(await runassay(["ingest", path], { home: home.path })).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(path),
      });
    }
  });
});

describe("with the default embedding model", { timeout: 600_000 }, () => {
  const home = resources.use(tempFolder()).path;

  it("runs the Acme example", async () => {
    const { status, stdout } = await start(join(repository, "examples/acme/run.sh"), [], {
      env: cliEnv({ home, env: model.env }),
    }).ended;
    expect([status, stdout.match(/Answered, with \d checked quotes/g)?.length]).toEqual([0, 3]);
    expect(stdout).toContain('[4] documents/imara-voss.md: "She holds a PhD in robotics from ETH Zurich"');
  });

  it("writes only JSON-RPC to standard output while the model loads", async () => {
    await using server = await startServer({ home });
    const env = cliEnv({ env: { RUNASSAY_URL: server.url, RUNASSAY_API_KEY: await createKey(home) } });
    const bridge = spawn(process.execPath, [bin, "mcp"], { env, stdio: ["pipe", "pipe", "ignore"] });
    const send = (message: object) => bridge.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    send({
      id: 1,
      method: "initialize",
      params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "0" } },
    });
    const messages = [];
    for await (const line of createInterface({ input: bridge.stdout })) {
      if (messages.push(JSON.parse(line)) > 1) bridge.stdin.end();
      else {
        send({ method: "notifications/initialized" });
        send({ id: 2, method: "tools/call", params: { name: "search", arguments: { query: "university degree" } } });
      }
    }
    expect(messages).toMatchObject([{ id: 1 }, { id: 2, result: { structuredContent: { mode: "hybrid" } } }]);
  });
});

describe("a server", async () => {
  const env = { OPENAI_BASE_URL: model.url, ...embeddings.env };
  const edge = resources.use(await openEdge(resources.use(await openLocal({ env }))));
  const [key, readKey] = [await edge.key("default"), await edge.key("default", ["read"])];
  await runassay(["ingest", "-c", "acme", acmeFolder], { env: { RUNASSAY_URL: edge.url, RUNASSAY_API_KEY: key } });

  async function rest(method: string, path: string, body?: unknown, token = key) {
    const headers = { authorization: `Bearer ${token}`, ...model.headers };
    const response = await fetch(`${edge.url}/v1/${path}`, {
      method,
      headers,
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    return { status: response.status, body: (await response.json()) as any };
  }

  it("ingests, searches, reads, deletes and asks over REST", async () => {
    expect((await rest("PUT", "collections/notes/files/a/b%20c.md", "# Oil\n\nChange it weekly.")).body).toMatchObject({
      added: 1,
    });
    expect(
      (await rest("POST", "collections/notes/search", { query: "oil", limit: 3 }, readKey)).body.hits,
    ).toMatchObject([{ documentId: "a/b c.md", score: expect.any(Number) }]);
    expect((await rest("GET", "collections/notes/documents/a%2Fb%20c.md")).body.text).toBe(
      "# Oil\n\nChange it weekly.",
    );
    expect((await rest("DELETE", "collections/notes/documents/a/b%20c.md", undefined, readKey)).status).toBe(403);
    expect((await rest("DELETE", "collections/notes/documents/a/b%20c.md")).body).toMatchObject({ deleted: 1 });
    expect((await rest("POST", "collections/notes/search", { query: "oil" })).body.hits).toEqual([]);
    expect((await rest("POST", "collections/notes/search", { query: " " })).status).toBe(400);
    expect((await rest("DELETE", "collections/notes")).status).toBe(200);
    expect(
      (await rest("POST", "collections/acme/search", { query: "revenue" }, await edge.key("stranger"))).status,
    ).toBe(404);
    const { body } = await rest("POST", "runs?wait=100", { ask: { question: acmeQuestions[1], collection: "acme" } });
    expect(body.result).toMatchObject({ status: "answered", citations: { length: 2 } });
  });

  it("searches and lists over MCP without a model key, and asks with one", async () => {
    await using keyless = await connectMcp(httpTransport(`${edge.url}/mcp`, key));
    expect((await keyless.call("search", { query: "largest customer", limit: 1 })).hits).toMatchObject([
      { title: "Customers" },
    ]);
    expect(await keyless.call("list_documents")).toMatchObject({ collections: ["acme"], documents: { length: 10 } });
    await expect(keyless.call("ask", { question: "Who?" })).rejects.toThrow("MODEL_KEY_REQUIRED");
    await using keyed = await connectMcp(httpTransport(`${edge.url}/mcp`, key, model.headers));
    expect((await keyed.call("ask", { question: acmeQuestions[2] })).result.status).toBe("answered");
  });

  it("can offer ask alone", async () => {
    await using local = await openLocal({ env });
    await using closed = await openEdge(local, { env: { RUNASSAY_DISABLED_ENGINES: "search" } });
    const token = await closed.key("default");
    await using mcp = await connectMcp(httpTransport(`${closed.url}/mcp?toolsets=knowledge`, token));
    expect((await mcp.client.listTools()).tools.map(({ name }) => name)).toEqual(["ask"]);
    const init = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: '{"query":"x"}' };
    expect((await fetch(`${closed.url}/v1/collections/acme/search`, init)).status).toBe(403);
  });

  it("serves as a second runassay's collection, for the tenant that it is registered to", async () => {
    const remote = { url: `${edge.url}/mcp`, arguments: { collection: "acme" } };
    const remotes = [
      { ...remote, name: "theirs", tokenVariable: "THEIR_KEY" },
      { ...remote, name: "keyless" },
      { ...remote, name: "foreign", tenant: "another", tokenVariable: "THEIR_KEY" },
    ];
    await using second = await openLocal({
      env: { ...model.env, THEIR_KEY: readKey, RUNASSAY_REMOTE_COLLECTIONS: JSON.stringify(remotes) },
    });
    const ask = (collection: string) => second.run({ ask: { question: acmeQuestions[0], collection } });
    expect((await ask("theirs")).result).toMatchObject({
      status: "answered",
      citations: { 3: { documentId: "documents/imara-voss.md" } },
    });
    expect(await ask("keyless")).toMatchObject({ phase: "Failed", findings: [{ code: "SEARCH_UNAVAILABLE" }] });
    expect(await ask("foreign")).toMatchObject({ phase: "Failed", findings: [{ code: "NOT_FOUND" }] });
    await expect(second.api.knowledge.change("theirs", {})).rejects.toThrow("can only be searched");
  });
});

it("reads a search tool that answers in plain text", async () => {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "wiki", version: "0" });
    server.registerTool("find", { inputSchema: z.object({ q: z.string() }) }, ({ q }) => ({
      content: [{ type: "text", text: `The ${q} is 4711.` }],
    }));
    return server;
  });
  const listening = Promise.withResolvers<{ port: number }>();
  const wiki = serve({ fetch: (request) => handler.fetch(request), hostname: "127.0.0.1", port: 0 }, listening.resolve);
  resources.defer(() => void wiki.close());
  const remotes = [
    { name: "wiki", url: `http://127.0.0.1:${(await listening.promise).port}/mcp`, tool: "find", queryArgument: "q" },
  ];
  await using reader = await startMockProvider((request) => {
    const { turn, find } = turnOf(request);
    return calls(turn === 0 ? search("door code") : finish("4711 [1].", [find(/The door code is \d+/).citation]));
  });
  await using local = await openLocal({ env: { ...reader.env, RUNASSAY_REMOTE_COLLECTIONS: JSON.stringify(remotes) } });
  const { result } = await local.run({ ask: { question: "What opens the door?", collection: "wiki" } });
  expect(result).toMatchObject({ status: "answered", citations: [{ quote: "The door code is 4711" }] });
});
