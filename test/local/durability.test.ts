import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createClient } from "@runassay/edge/client";
import { expect, it } from "vitest";
import { bin, cliEnv, createKey, runassay, startCli, startServer } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { connectMcp } from "../support/mcp.ts";
import { processesWith, processTree } from "../support/processes.ts";
import { manifestOf, shopPatch, shopSpec, slowShopSpec } from "../support/shop.ts";

const runsIn = async (home: string) => (await runassay(["runs", "list", "--json"], { home })).json().runs;
const running = (marker: string) => expect.poll(() => processesWith(marker).length);

it.concurrent("loses no acknowledged run when the server is killed", async () => {
  using home = tempFolder();
  const key = await createKey(home.path);
  const marker = randomUUID();
  await using doomed = await startServer({ home: home.path });
  const before = createClient({ url: doomed.url, key });
  const specs = [slowShopSpec(1500, marker), slowShopSpec(1501, marker), shopSpec(), shopSpec(shopPatch("wrong"))];
  const acknowledged = [];
  for (const spec of specs) acknowledged.push(await before.submit(spec));
  await expect.poll(() => processesWith(marker).length).toBeGreaterThan(0);
  await doomed.stop("SIGKILL");

  await using server = await startServer({ home: home.path });
  const after = createClient({ url: server.url, key });
  const runs = await Promise.all(acknowledged.map(({ id }) => after.getRun(id, { waitSeconds: 100 })));
  expect(runs.map(({ verdict }) => verdict)).toEqual(["PASSED", "PASSED", "PASSED", "FAILED"]);
  expect(runs.map(({ attempt }) => attempt)).toContain(2);
  for (const { id } of runs) expect((await after.getReceipt(id)).signatures).toHaveLength(1);
});

it.concurrent("lets `runs wait` finish the run of a command that was killed", async () => {
  using home = tempFolder();
  const marker = randomUUID();
  await using doomed = startCli(["run", "-"], { home: home.path, input: manifestOf(slowShopSpec(1500, marker)) });
  await running(marker).toBeGreaterThan(0);
  await doomed.stop("SIGKILL");
  const [{ id }] = await runsIn(home.path);
  const waited = await runassay(["runs", "wait", id, "--json"], { home: home.path });
  expect(waited.json()).toMatchObject({ verdict: "PASSED", attempt: 2 });
  expect(waited.status).toBe(0);
});

it("finishes a run submitted over stdio after the client's process tree is killed", async () => {
  using home = tempFolder();
  const marker = randomUUID();
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [bin, "mcp"],
    env: cliEnv({ home: home.path }),
  });
  await using mcp = await connectMcp(transport, "legacy");
  const { pid } = JSON.parse(readFileSync(join(home.path, "server.json"), "utf8"));
  try {
    const call = mcp.call("verify_patch", slowShopSpec(1500, marker).verify).catch(() => "cut off");
    await running(marker).toBeGreaterThan(0);
    for (const member of processTree(transport.pid!)) process.kill(member, "SIGKILL");
    expect(await call).toBe("cut off");
    // Listing adopts nothing, so only the server can have finished it.
    await expect
      .poll(() => runsIn(home.path), { interval: 500 })
      .toMatchObject([{ verdict: "PASSED", attempt: 1, worker: `local-${pid}` }]);
  } finally {
    process.kill(pid, "SIGKILL");
  }
});

it("gives each of four commands on one new data folder its own result", async () => {
  using folder = tempFolder();
  const home = join(folder.path, "new");
  const commands = (["right", "wrong", "right", "wrong"] as const).map((name, at) =>
    startCli(["run", "-", "--json"], {
      home,
      input: manifestOf(shopSpec(shopPatch(name), { "README.md": String(at) })),
    }),
  );
  const ended = await Promise.all(commands.map((command) => command.ended));
  expect(ended.map(({ status, stderr }) => `${status}${stderr}`)).toEqual(["0", "1", "0", "1"]);
  const runs = ended.map(({ stdout }) => JSON.parse(stdout));
  expect(runs.map(({ worker }) => worker)).toEqual(commands.map(({ child }) => `local-${child.pid}`));
  expect((await runassay(["receipt", "key", "--all", "--json"], { home })).json().keys).toHaveLength(1);
});

it.each([
  {
    by: "`runs cancel` in another process",
    end: async (home: string) => runassay(["runs", "cancel", (await runsIn(home))[0].id], { home }),
  },
  { by: "Ctrl-C", end: async (_: string, pid: number) => process.kill(pid, "SIGINT") },
])("ends the whole process tree on $by", async ({ end }) => {
  using home = tempFolder();
  const marker = randomUUID();
  await using command = startCli(["run", "-", "--json"], {
    home: home.path,
    input: manifestOf(slowShopSpec(200_000, marker)),
  });
  await running(marker).toBeGreaterThan(0);
  await end(home.path, command.child.pid!);
  const { status, stdout } = await command.ended;
  expect({ status, ...JSON.parse(stdout) }).toMatchObject({ status: 4, phase: "Cancelled", verdict: "NOT_RUN" });
  await running(marker).toBe(0);
});
