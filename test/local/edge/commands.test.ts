import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { clientNames } from "@runassay/cli/access-commands";
import { bridgeKey } from "@runassay/cli/local/bridge-key";
import { homeFolder } from "@runassay/cli/local/home";
import { openEdgeTables } from "@runassay/edge/tables";
import { openSqlite } from "@runassay/mesh/db/sqlite";
import { afterAll, describe, expect, it } from "vitest";
import { newBrowser } from "../../support/browser.ts";
import { bin, cliEnv, createKey, runassay, startServer } from "../../support/cli.ts";
import { password } from "../../support/edge.ts";
import { repository, tempFolder } from "../../support/folders.ts";
import { connectMcp } from "../../support/mcp.ts";
import { startMockProvider } from "../../support/mock-provider.ts";
import { start } from "../../support/processes.ts";
import { startProxy } from "../../support/proxy.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());
const home = resources.use(tempFolder()).path;
const provider = resources.use(await startMockProvider(() => "Answer: 4"));
const { url } = resources.use(await startServer({ home, env: { OPENAI_BASE_URL: provider.url } }));
const key = await createKey(home, "acme");
const remote = { RUNASSAY_URL: url, RUNASSAY_API_KEY: key };
const json = async (...args: string[]) => (await runassay([...args, "--json"], { home })).json();

describe("administration", () => {
  it("makes, lists and revokes a key, under the tenant's plan", async () => {
    const made = await json("keys", "create", "--tenant", "t", "--name", "CI", "--scopes", "Read");
    await json("tenants", "plan", "t", "pro");
    const whoami = () => fetch(`${url}/v1/whoami`, { headers: { "x-api-key": made.key } });
    expect(await (await whoami()).json()).toMatchObject({ tenant: "t", plan: "pro", scopes: ["read"] });
    const [{ id, name }] = (await json("keys", "list", "--tenant", "t")).keys;
    expect([name, (await json("keys", "revoke", id)).error.code]).toEqual(["CI", "NOT_FOUND"]);
    await json("keys", "revoke", id, "--tenant", "t");
    expect((await whoami()).status).toBe(401);
  });

  it("lets a user who has lost their password in by a link", async () => {
    const [old, fresh, email] = [newBrowser(url), newBrowser(url), "ada@example.com"];
    await old.json("POST", "/v1/users", { email, password, invitation: (await json("users", "invite")).invitation });
    const { url: link } = await json("users", "reset", email);
    const previewed = await (await fetch(link)).text();
    await fresh.send(/action="([^"]+)"/.exec(previewed)![1]!);
    await expect(old.json("GET", "/v1/whoami")).rejects.toThrow(/UNAUTHENTICATED/);
    await fresh.json("PUT", "/v1/password", { password: "a newer password" });
    expect(await old.json("POST", "/v1/session", { email, password: "a newer password" })).toHaveProperty("tenant");
    const spent = await (await fetch(link.replace("/welcome/", "/link/"))).text();
    expect(spent).toMatch(/users link.*users reset EMAIL/);
  });

  it("makes no local user in a cluster's database", async () => {
    const env = { RUNASSAY_DATABASE_URL: url.replace("http:", "postgres:") };
    expect(await runassay(["users", "link"], { home, env })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("users reset EMAIL"),
    });
  });

  it("gives servers that start at once one key for the bridge, and never restores it once revoked", async () => {
    using folder = tempFolder();
    await using database = await openSqlite(join(homeFolder({ RUNASSAY_HOME: folder.path }), "runassay.db"));
    const db = await openEdgeTables(database);
    const [first, second] = await Promise.all([bridgeKey(folder.path, db), bridgeKey(folder.path, db)]);
    expect([second, await bridgeKey(folder.path, db)]).toEqual([first, first]);
    const { keys } = (await runassay(["keys", "list", "--json"], { home: folder.path })).json();
    expect(keys).toHaveLength(1);
    await runassay(["keys", "revoke", keys[0].id], { home: folder.path });

    await using server = await startServer({ home: folder.path });
    const status = async (given: string) =>
      (await fetch(`${server.url}/v1/whoami`, { headers: { "x-api-key": given } })).status;
    const next = readFileSync(join(folder.path, "secrets/local-api-key"), "utf8");
    expect([await status(first), await status(next)]).toEqual([401, 200]);
  });
});

describe("the bridge", () => {
  const bridged = (args: string[], env: Record<string, string>, command = process.execPath) =>
    connectMcp(new StdioClientTransport({ command, args, env: cliEnv({ env }) }));

  it("runs the key command, and sends its key, only for a submission to a model", async () => {
    using folder = tempFolder({ "key.sh": `echo ran >> "$0.log"; echo ${provider.key}` });
    await using proxy = await startProxy([url]);
    await using mcp = await bridged([bin, "mcp"], {
      ...remote,
      RUNASSAY_URL: proxy.url,
      RUNASSAY_MCP_PROVIDER: "openai",
      RUNASSAY_MCP_PROVIDER_MODEL: "mock",
      RUNASSAY_MCP_PROVIDER_API_KEY_COMMAND: `sh ${folder.path}/key.sh`,
    });
    await mcp.client.listTools();
    const { id } = await mcp.call("run_task", { prompt: "2 + 2?" });
    expect(await mcp.call("get_run", { runId: id, waitSeconds: 50 })).toMatchObject({ result: { text: "Answer: 4" } });
    const carrying = proxy.seen.filter(({ headers }) => JSON.stringify(headers).includes(provider.key));
    expect(carrying.map(({ body }) => JSON.parse(body).params.name)).toEqual(["run_task"]);
    expect(readFileSync(`${folder.path}/key.sh.log`, "utf8")).toBe("ran\n");
  });

  it("ends with its input, and refuses to start on a partial provider or a key in the clear", async () => {
    expect(await runassay(["mcp"], { env: remote })).toMatchObject({ status: 0, stdout: "" });
    const partial = await runassay(["mcp"], { env: { ...remote, RUNASSAY_MCP_PROVIDER: "openai" } });
    expect(partial).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("PROVIDER_MODEL") });
    const plain = await runassay(["mcp"], { env: { ...remote, RUNASSAY_URL: "http://runassay.example" } });
    expect(plain).toMatchObject({ status: 2, stderr: expect.stringContaining("not HTTPS") });
  });

  it("works from the bundle for Claude Desktop, as its manifest starts it, on Node 20", async () => {
    using folder = tempFolder();
    const [bundle, unpacked] = [join(folder.path, "runassay.mcpb"), join(folder.path, "out")];
    execFileSync(process.execPath, ["scripts/pack.mjs", bundle, url], { cwd: repository });
    execFileSync("node_modules/.bin/mcpb", ["unpack", bundle, unpacked], { cwd: repository });
    const { server, user_config } = JSON.parse(readFileSync(join(unpacked, "manifest.json"), "utf8"));
    expect(user_config).toMatchObject({ RUNASSAY_URL: { default: url }, RUNASSAY_API_KEY: { sensitive: true } });
    const script = server.mcp_config.args[0].replace("${__dirname}", unpacked);
    const npx = "--yes --prefer-offline --package=node@20 -- node --print process.execPath".split(" ");
    const oldNode = execFileSync("npx", npx, { cwd: folder.path, encoding: "utf8" }).trim();
    const model = {
      RUNASSAY_MCP_PROVIDER: "openai",
      RUNASSAY_MCP_PROVIDER_MODEL: "mock",
      RUNASSAY_MCP_PROVIDER_API_KEY: provider.key,
    };
    await using mcp = await bridged([script], { ...server.mcp_config.env, ...remote, ...model }, oldNode);
    expect(await mcp.call("run_task", { prompt: "2 + 2?" })).toMatchObject({ result: { text: "Answer: 4" } });
  });
});

describe("connect", () => {
  const env = { RUNASSAY_URL: "https://runassay.example/mcp/", RUNASSAY_API_KEY: key };

  it.each(clientNames)("prints a file for %s that names the server, and holds no key", async (client) => {
    const { stdout } = await runassay(["connect", client, "--with-key", "--toolsets", "runs,math"], { env });
    const toml = "import json, sys, tomllib; print(json.dumps(tomllib.loads(sys.stdin.read())))";
    const config = JSON.parse(
      client === "codex" ? execFileSync("python3", ["-c", toml], { input: stdout, encoding: "utf8" }) : stdout,
    );
    const entry = JSON.stringify((config.mcpServers ?? config.servers ?? config.mcp_servers).runassay);
    expect(entry).toMatch(/"https:\/\/runassay.example(\/mcp\?toolsets=runs,math)?"/);
    expect(stdout).not.toContain(key);
  });

  it("prints a local command that works with no PATH, and its forms for WSL and ssh", async () => {
    const entry = async (args: string[], more = {}) =>
      (await runassay(["connect", "claude-desktop", ...args], { home, env: more })).json().mcpServers.runassay;
    const local = await entry([]);
    await using mcp = await connectMcp(new StdioClientTransport({ ...local, env: { ...local.env, PATH: "" } }));
    expect(await mcp.call("usage")).toMatchObject({ tenant: "default" });
    expect(await entry(["--wsl", "Ubuntu"], env)).toMatchObject({
      args: ["--distribution", "Ubuntu", "--exec", local.command, ...local.args],
      env: { WSLENV: "RUNASSAY_URL:RUNASSAY_API_KEY" },
    });
    expect(await entry(["--ssh", "lab"], env)).toEqual({ command: "ssh", args: ["-T", "lab", "runassay", "mcp"] });
  });
});

describe("doctor", () => {
  const secrets = {
    OPENAI_API_KEY: "sk-secret-1111",
    RUNASSAY_MCP_PROVIDER_API_KEY: "sk-secret-2222",
    RUNASSAY_MCP_PROVIDER_API_KEY_COMMAND: "echo sk-secret-3333",
    RUNASSAY_DATABASE_URL: "postgres://u:secret-4444@db/x",
  };

  it("passes a good set-up, and wants a key only when strict", async () => {
    const good = await runassay(["doctor", "--json", "--strict"], { env: remote });
    expect([good.status, good.json().controlPlane]).toEqual([0, { url, source: "RUNASSAY_URL" }]);
    expect(await runassay(["doctor"], { home })).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^ok +sandbox/m),
    });
    expect((await runassay(["doctor"], { env: { RUNASSAY_URL: url } })).status).toBe(0);
    expect((await runassay(["doctor", "--strict"], { env: { RUNASSAY_URL: url } })).status).toBe(1);
  });

  it("prints no secret, whatever is wrong", async () => {
    await using parrot = createServer(({ headers }, response) => {
      const error = { code: "FORBIDDEN", message: `No: ${headers.authorization}` };
      response.writeHead(403, { connection: "close" }).end(JSON.stringify({ error }));
    });
    await once(parrot.listen(0, "127.0.0.1"), "listening");
    const troubles = [
      { RUNASSAY_URL: url, RUNASSAY_API_KEY: "rak_secret-5555" },
      { RUNASSAY_URL: url, RUNASSAY_API_KEY: "rak_secret\n-6666" },
      { RUNASSAY_URL: url.replace("//", "//me:secret-7777@") },
      { RUNASSAY_URL: `${url}/mcp?token=secret-8888` },
      { RUNASSAY_URL: `http://127.0.0.1:${(parrot.address() as any).port}`, RUNASSAY_API_KEY: "rak_secret-9999" },
    ];
    for (const trouble of troubles) {
      const { status, stdout, stderr } = await runassay(["doctor", "--json"], { env: { ...secrets, ...trouble } });
      expect([status, JSON.parse(stdout).secretsSet.includes("OPENAI_API_KEY")]).toEqual([1, true]);
      expect(stdout + stderr).not.toMatch(/secret(-|\\n)/);
    }
  });
});

describe("smoke", () => {
  const patient = ["--timeout-seconds", "100"];
  it.each([
    { args: patient, status: 0, says: /"ok": true.*plan_catalog/s },
    {
      args: [...patient, "--expected-tool", "get_run", "--expected-tool", "fly"],
      status: 1,
      says: /"missing": \[\s+"fly"\s+]/,
    },
    { args: [...patient, "--command", "echo Welcome; cat >/dev/null"], status: 1, says: /only JSON-RPC.*Welcome/ },
    { args: ["--command", "cat >/dev/null", "--timeout-seconds", "1"], status: 1, says: /no answer in 1 s/ },
    { args: patient, env: { RUNASSAY_API_KEY: "rak_wrong" }, status: 1, says: /UNAUTHENTICATED/ },
  ])("says $says", async ({ args, env, status, says }) => {
    const ended = await runassay(["smoke", ...args], { env: { ...remote, ...env } });
    expect(ended).toMatchObject({ status, stdout: expect.stringMatching(says) });
  });
});

it("completes commands, options and their values in bash", async () => {
  using folder = tempFolder();
  symlinkSync(bin, join(folder.path, "runassay"));
  const script = `eval "$(runassay completion bash)"
    offer() { COMP_WORDS=(runassay "$@") COMP_CWORD=$#; _runassay; echo "\${COMPREPLY[*]}"; }
    offer ke; offer keys create --sc; offer users invite --role ""; offer connect cl; offer run ""`;
  const env = cliEnv({ env: { PATH: folder.path + delimiter + process.env.PATH } });
  const { stdout } = await start("bash", ["-c", script], { env }).ended;
  expect(stdout).toBe("keys\n--scopes\nadmin member\nclaude-code claude-desktop\n\n");
});
