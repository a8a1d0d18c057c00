// Other people's clients and checkers, against the built server.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:https";
import { globSync, readFileSync } from "node:fs";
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
const [tlsKey, certificate] = [join(home, "tls.key"), join(home, "tls.crt")];
const selfSigned = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ");
execFileSync("openssl", [...selfSigned, "-keyout", tlsKey, "-out", certificate], { stdio: "pipe" });
const { url, signInUrl } = resources.use(await startServer({ home, env: { NODE_EXTRA_CA_CERTS: certificate } }));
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

it("asks no private address for a client's metadata document, even one whose certificate it trusts", async () => {
  const seen: string[] = [];
  await using inner = createServer({ key: readFileSync(tlsKey), cert: readFileSync(certificate) }, (_, response) => {
    seen.push("request");
    response.writeHead(404, { connection: "close" }).end();
  });
  await once(inner.on("connection", () => seen.push("connection")).listen(0, "127.0.0.1"), "listening");
  const client_id = `https://127.0.0.1:${(inner.address() as any).port}/client.json`;
  const page = await newBrowser(url).open(`/oauth/authorize?${new URLSearchParams({ client_id }).toString()}`);
  expect([page.status, page.text]).toEqual([400, expect.stringContaining("fetch failed")]);
  await expect.poll(() => new Set(seen)).toEqual(new Set(["connection"]));
});

const inBoth = ["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"];

/** The other scenarios call fixtures of the suite's own sample server, or capabilities that are not declared here. */
it.each([
  { revision: "2025-11-25", scenarios: [...inBoth, "server-initialize", "ping"] },
  {
    revision: "2026-07-28",
    scenarios: [
      ...inBoth,
      "server-stateless",
      "server-sse-multiple-streams",
      "sep-2164-resource-not-found",
      "caching",
      "http-header-validation",
      "input-required-result-unsupported-methods",
    ],
  },
])("passes the conformance scenarios of $revision that apply", async ({ revision, scenarios }) => {
  using folder = tempFolder();
  // The suite can't send a key.
  await using proxy = await startProxy([url], { authorization: `Bearer ${key}` });
  const args = ["server", "--url", `${proxy.url}/mcp`, "--suite", "all", "--spec-version", revision, "-o", folder.path];
  await start(installed("conformance"), args, { cwd: folder.path }).ended;
  for (const scenario of scenarios) {
    const [path] = globSync(join(folder.path, `server-${scenario}-2*/checks.json`));
    const checks: any[] = JSON.parse(readFileSync(path!, "utf8"));
    const failed = checks.filter(
      ({ status, errorMessage }) => status === "FAILURE" && !errorMessage?.startsWith("Not testable"),
    );
    expect([failed, checks.some(({ status }) => status === "SUCCESS")], scenario).toEqual([[], true]);
  }
});
