// Other people's clients and checkers, against the built server.
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, expect, it } from "vitest";
import { newBrowser } from "../../support/browser.ts";
import { cliEnv, createKey, startServer } from "../../support/cli.ts";
import { repository, tempFolder } from "../../support/folders.ts";
import { connectMcp } from "../../support/mcp.ts";
import { start } from "../../support/processes.ts";
import { startProxy } from "../../support/proxy.ts";
import { shopSpec } from "../../support/shop.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());
const home = resources.use(tempFolder()).path;
const key = await createKey(home);
const { url, signInUrl } = resources.use(await startServer({ home }));
const installed = (name: string) => join(repository, "node_modules/.bin", name);

it.each([
  { mode: "auto", revision: "2026-07-28" },
  { mode: "legacy", revision: "2025-11-25" },
])("the Python client lists and calls tools, speaking $revision", async ({ mode, revision }) => {
  const args = [join(import.meta.dirname, "python-client.py"), `${url}/mcp`, key, mode];
  const python = join(repository, ".tools/callers/bin/python");
  const { status, stdout, stderr } = await start(python, args, { input: JSON.stringify(shopSpec().verify) }).ended;
  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    revision,
    tools: expect.arrayContaining(["verify_patch"]),
    run: { verdict: "PASSED" },
  });
});

function mcpRemote(folder: string, args: string[], env = {}) {
  const all = cliEnv({ env: { MCP_REMOTE_CONFIG_DIR: folder, BROWSER: "true", ...env } });
  return new StdioClientTransport({
    command: installed("mcp-remote"),
    args: [`${url}/mcp`, ...args],
    env: all,
    stderr: "pipe",
  });
}

it("mcp-remote works with a key", async () => {
  using folder = tempFolder();
  const transport = mcpRemote(folder.path, ["--header", "Authorization:${AUTH}"], { AUTH: `Bearer ${key}` });
  await using mcp = await connectMcp(transport, "legacy");
  expect(await mcp.call("verify_patch", shopSpec().verify)).toMatchObject({ verdict: "PASSED" });
});

it("mcp-remote signs in by OAuth, as the user whom the printed link signs in once", async () => {
  using folder = tempFolder();
  const browser = newBrowser(url);
  expect((await browser.send(signInUrl)).headers.get("location")).toBe("/app");
  expect((await newBrowser(url).send(signInUrl)).status).toBe(403);

  const transport = mcpRemote(folder.path, []);
  let said = "";
  transport.stderr!.on("data", (text) => (said += text));
  const connecting = connectMcp(transport, "legacy");
  const address = /http:\S+\/oauth\/authorize\S+/;
  await expect.poll(() => said).toMatch(address);
  await browser.submit(await browser.open(address.exec(said)![0]), { step: "allow" });
  await using mcp = await connecting;
  expect(await mcp.call("usage")).toMatchObject({ tenant: "default" });
});
