import { execFileSync } from "node:child_process";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { checkReceipt, limits } from "@runassay/core";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { bin, cliEnv, createKey, runassay, startServer } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { connectMcp, httpTransport } from "../support/mcp.ts";
import { manifestOf, shopFiles, shopPatch, shopSpec } from "../support/shop.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());
const home = resources.use(tempFolder()).path;
const archive = execFileSync("tar", ["-czf", "-", "."], { cwd: resources.use(tempFolder(shopFiles)).path });
let [url, key, strangerKey, runId] = ["", "", "", ""];

function send(path: string, { as = key, ...init }: RequestInit & { as?: string } = {}) {
  return fetch(url + path, {
    ...init,
    headers: { ...(as && { authorization: `Bearer ${as}` }), ...(init.headers as object) },
  });
}
const json = async (path: string, init?: Parameters<typeof send>[1]): Promise<any> => (await send(path, init)).json();
const post = (body: unknown) => ({ method: "POST", body: JSON.stringify(body) });

beforeAll(async () => {
  [key, strangerKey] = await Promise.all([createKey(home), createKey(home, "other")]);
  ({ url } = resources.use(await startServer({ home })));
  runId = (await json("/v1/runs?wait=100", post(shopSpec()))).id;
});

describe("REST", () => {
  it("verifies an uploaded archive, once for an idempotency key", async () => {
    const { digest } = await json("/v1/sources", { method: "POST", body: archive });
    const request = {
      ...post({ verify: { ...shopSpec(shopPatch("wrong")).verify, source: { archive: digest } } }),
      headers: { "idempotency-key": "once" },
    };
    const accepted = await send("/v1/runs", request);
    expect(accepted.status).toBe(202);
    const { id } = (await accepted.json()) as any;
    expect(await json("/v1/runs?wait=100", request)).toMatchObject({ id, phase: "Succeeded", verdict: "FAILED" });
    expect((await send("/v1/runs", { ...request, as: strangerKey })).status).toBe(400);
  });

  it("hands over evidence that checks against the public keys", async () => {
    const evidence = await json(`/v1/runs/${runId}/evidence`);
    const { keys } = await json("/v1/receipt-keys", { as: "" });
    expect((await checkReceipt(JSON.stringify(evidence), keys[0].publicKey)).statement?.predicate.verdict).toBe(
      "PASSED",
    );
    const page = await send(`/v1/runs/${runId}/artifacts/patch.diff?offset=5&length=7`);
    expect([page.headers.get("content-type"), await page.text()]).toEqual([
      "application/octet-stream",
      shopPatch("right").slice(5, 12),
    ]);
  });

  it("serves no artifact as something that a browser would show", async () => {
    const { artifacts } = await json(`/v1/runs/${runId}/artifacts`);
    expect(artifacts.length).toBeGreaterThan(1);
    for (const { name } of artifacts) {
      const { headers } = await send(`/v1/runs/${runId}/artifacts/${name}`, { headers: { accept: "text/html" } });
      expect(Object.fromEntries(headers)).toMatchObject({
        "content-type": "application/octet-stream",
        "content-disposition": "attachment",
        "content-security-policy": expect.stringMatching(/^sandbox/),
        "x-content-type-options": "nosniff",
      });
    }
  });

  it("streams events to the run's end, and resumes after the last one seen", async () => {
    const { id } = await json("/v1/runs", post(shopSpec()));
    const stream = async (headers = {}) => {
      const response = await send(`/v1/runs/${id}/events`, { headers: { accept: "text/event-stream", ...headers } });
      return [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data!));
    };
    const events = await stream();
    expect([events[0].type, events.at(-1).type]).toEqual(["queued", "finished"]);
    expect(await stream({ "last-event-id": "1" })).toEqual(events.slice(1));
    expect(await stream({ "last-event-id": String(events.length) })).toEqual([]);
  });

  const verify = (fields: object) => JSON.stringify({ verify: { ...shopSpec().verify, ...fields } });
  it.each([
    { what: "broken JSON", body: "{", status: 400, says: /not JSON/ },
    { what: "no kind", body: "{}", status: 400, says: /spec: needs exactly one of: verify/ },
    {
      what: "an unknown field",
      body: verify({ tests: [] }),
      status: 400,
      says: /spec.verify: unknown field "tests".*patch, test/,
    },
    { what: "an empty command", body: verify({ test: [] }), status: 400, says: /spec.verify.test: is empty; give/ },
    {
      what: "a path that leaves",
      body: verify({ source: { files: { "../x": "" } } }),
      status: 400,
      says: /source.files.*leaves the tree/,
    },
    {
      what: "deep nesting",
      body: `{"verify":${"[".repeat(1e5)}${"]".repeat(1e5)}}`,
      status: 413,
      says: /nests over 64 deep/,
    },
    { what: "a huge body", body: " ".repeat(2 * limits.specBytes + 1), status: 413, says: /at most 16 MiB/ },
    { what: "an archive that is none", path: "/v1/sources", body: "text", status: 400, says: /not a whole tar.gz/ },
    { what: "a wait that is no number", path: "/v1/runs?wait=soon", body: verify({}), status: 400, says: /query.wait/ },
  ])("refuses $what before a run exists", async ({ path = "/v1/runs", body, status, says }) => {
    const response = await send(path, { method: "POST", body, as: strangerKey });
    expect([response.status, ((await response.json()) as any).error.message]).toEqual([
      status,
      expect.stringMatching(says),
    ]);
    expect((await json("/v1/runs", { as: strangerKey })).runs).toEqual([]);
  });

  it("serves the command line too", async () => {
    const env = { RUNASSAY_URL: url, RUNASSAY_API_KEY: key };
    const run = await runassay(["run", "-", "--json"], { env, input: manifestOf(shopSpec(shopPatch("wrong"))) });
    expect([run.status, run.json().verdict]).toEqual([1, "FAILED"]);
    expect((await runassay(["artifacts", "get", runId, "patch.diff"], { env })).stdout).toBe(shopPatch("right"));
    expect((await runassay(["runs", "logs", runId], { env })).stdout).toMatch(
      /queued.*finished.*==> logs\/.*rounds half up/s,
    );
    const refused = await runassay(["runs", "list"], { env: { ...env, RUNASSAY_API_KEY: "wrong" } });
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("key is not known") });
  });
});

describe("MCP", () => {
  const transports = {
    HTTP: () => httpTransport(`${url}/mcp/`, key),
    "stdio, to the local server": () =>
      new StdioClientTransport({ command: process.execPath, args: [bin, "mcp"], env: cliEnv({ home }) }),
  };

  describe.each(Object.entries(transports))("over %s", (_, transport) => {
    it.each([
      { mode: "auto", revision: "2026-07-28" },
      { mode: "legacy", revision: "2025-11-25" },
    ] as const)("verifies a patch with progress, speaking $revision", async ({ mode, revision }) => {
      await using mcp = await connectMcp(transport(), mode);
      expect(mcp.client.getNegotiatedProtocolVersion()).toBe(revision);
      const progress: unknown[] = [];
      const result = await mcp.client.callTool(
        { name: "verify_patch", arguments: shopSpec().verify },
        { onprogress: (step) => progress.push(step) },
      );
      expect(result.structuredContent).toMatchObject({ verdict: "PASSED" });
      expect(progress.length).toBeGreaterThan(1);
      await expect(mcp.call("get_run", { runId: "none" })).rejects.toThrow(/NOT_FOUND/);
      await expect(mcp.call("verify_patch", { ...shopSpec().verify, test: [] })).rejects.toThrow(/is empty/);
    });
  });

  it("lets the first SDK's client list the chosen sets and call", async () => {
    const client = new OldClient({ name: "test", version: "0" });
    await client.connect(
      new OldTransport(new URL(`${url}/mcp?toolsets=verify`), {
        requestInit: { headers: { authorization: `Bearer ${key}` } },
      }),
    );
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["verify_patch", "create_upload"]);
    expect(
      (await client.callTool({ name: "verify_patch", arguments: shopSpec().verify })).structuredContent,
    ).toMatchObject({ verdict: "PASSED" });
    await client.close();
  });

  it("takes an upload at the address that it gives, and at no other", async () => {
    await using mcp = await connectMcp(transports.HTTP());
    const upload = await mcp.call("create_upload");
    expect((await fetch(upload.url.replace("/uploads/", "/uploads/x"), { method: "PUT", body: archive })).status).toBe(
      401,
    );
    const { digest } = (await (await fetch(upload.url, { method: "PUT", body: archive })).json()) as any;
    expect(await mcp.call("verify_patch", { ...shopSpec().verify, source: { archive: digest } })).toMatchObject({
      verdict: "PASSED",
    });
  });

  it("reads an artifact in pages that split no character", async () => {
    await using mcp = await connectMcp(transports.HTTP());
    const patch = shopPatch("right").replace("Math.round((cents * (100 - percent)) / 100);", "$& // 四捨五入 😀é");
    const { id } = await mcp.call("verify_patch", shopSpec(patch).verify);
    let text = "";
    for (let offset = 0; offset !== undefined;) {
      const page = await mcp.call("read_artifact", { runId: id, name: "patch.diff", offset, length: 7 });
      text += page.content;
      offset = page.nextOffset;
    }
    expect(text).toBe(patch);
  });

  it("refuses a page from another origin", async () => {
    expect((await send("/mcp", { ...post({}), headers: { origin: "https://elsewhere.example" } })).status).toBe(403);
  });
});
