import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { folderWith, git, repositoryWith, writeTree } from "../support/checkouts.ts";
import { bin, cliEnv, createKey, runassay, startCli, startServer } from "../support/cli.ts";
import { repository } from "../support/folders.ts";
import { processesWith, start } from "../support/processes.ts";

const test = (name, check) =>
  `require("node:test")(${JSON.stringify(name)}, () => require("node:assert").ok(${check}));\n`;
const nodeTest = ["--", "node", "--test"];

/** A checkout whose work tree fixes one of two failing tests. */
function checkout(stillFailing = test("is 3", 'require("./n.js") === 3')) {
  const cwd = repositoryWith({
    "n.js": "module.exports = 1;\n",
    "n.test.js": test("is 2", 'require("./n.js") === 2') + stillFailing,
  });
  writeTree(cwd, { "n.js": "module.exports = 2;\n" });
  return { cwd, home: folderWith() };
}

async function checkedReceipt(id, options, ...flags) {
  const [receipt, key] = [await runassay(["receipt", "get", id], options), await runassay(["receipt", "key"], options)];
  const folder = folderWith({ receipt: receipt.stdout, key: key.stdout });
  return (
    await runassay(
      ["receipt", "check", join(folder, "receipt"), "--key", join(folder, "key"), "--json", ...flags],
      options,
    )
  ).json();
}

it("prints a table of what changed, and the flags that excuse an old failure", async () => {
  const options = checkout();
  const failed = await runassay(["verify", ...nodeTest], options);
  expect(failed.status).toBe(1);
  expect(failed.stdout).toMatch(/^FAILED.*failing +failed +failed +is 3\n.*fixed +failed +passed +is 2\n/s);
  expect(failed.stdout).toContain("add: --must-pass 'is 2'\n");
  expect(failed.stdout).toContain("TEST_STILL_FAILS: is 3: ");
  for (const flags of [["--must-pass", "is 2"], ["--no-must-pass"]]) {
    expect(await runassay(["verify", ...flags, ...nodeTest], options)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^PASSED/),
    });
  }
});

it("judges a patch file against an older base, and the receipt is about those", async () => {
  const options = checkout("");
  git(options.cwd, "commit", "-am", "Fix");
  const patch = join(folderWith({ patch: `\uFEFF${git(options.cwd, "diff", "HEAD~1")}\n` }), "patch");
  writeTree(options.cwd, { "n.js": "not what is judged" });
  const run = (
    await runassay(["verify", "--json", "--base", "HEAD~1", "--patch", patch, "--no-sandbox", ...nodeTest], options)
  ).json();
  const { valid, verdict, statement } = await checkedReceipt(run.id, options, "--patch", patch, "--base", "HEAD~1");
  expect([valid, verdict, statement.predicate.conditions.isolation.sandbox]).toEqual([true, "PASSED", "none"]);
  expect((await checkedReceipt(run.id, options, "--base", "HEAD")).valid).toBe(false);
});

it("passes on setup, variables and hidden tests, and keeps those out of the patch", async () => {
  const options = checkout(test("has all", 'process.env.A === "b=c" && require("./made.json")'));
  writeTree(options.cwd, { "here.test.js": test("secret one", "true") });
  const outside = folderWith({ "t.js": test("secret two", "true"), "tree/test/t.js": test("secret three", "true") });
  const hidden = ["here.test.js", `there.test.js=${outside}/t.js`, `${outside}/tree`].flatMap((path) => [
    "--hidden-tests",
    path,
  ]);
  const flags = ["--json", "--setup", "echo 1 > made.json", "--env", "A=b=c", ...hidden];
  const run = (await runassay(["verify", ...flags, ...nodeTest], options)).json();
  expect(run).toMatchObject({ verdict: "PASSED", result: { hidden: { passed: 3 } } });
  expect((await runassay(["artifacts", "get", run.id, "patch.diff"], options)).stdout).not.toContain("secret");
});

it("keeps a test's name as text in a comment", async () => {
  const name = "a | <img src=x> [b](http://c.test) `d` @e #1\n# f \\|";
  const { status, stdout } = await runassay(
    ["verify", "--format", "markdown", ...nodeTest],
    checkout(test(name, "false")),
  );
  expect(status).toBe(1);
  expect(stdout).toMatch(/^### runassay: `FAILED`\n/);
  const cell = String.raw`a \| \<img src=x\> \[b\](http:%//c.test) \`d\` @%e #%1 # f \\\|`.replaceAll("%", "\u2060");
  expect(stdout).toContain(`| failing | failed | failed | ${cell} |`);
  expect(stdout).not.toMatch(/[^\\]<img|@e|^# f/m);
});

it("uploads the base to a server, whose receipt names the same tree", async () => {
  const { cwd, home } = checkout("");
  await using server = await startServer({ home });
  const options = { cwd, env: { RUNASSAY_URL: server.url, RUNASSAY_API_KEY: await createKey(home) } };
  const run = (await runassay(["verify", "--json", ...nodeTest], options)).json();
  expect(await checkedReceipt(run.id, options, "--base", "HEAD")).toMatchObject({ valid: true, verdict: "PASSED" });
  expect(await runassay(["verify", "--no-sandbox", ...nodeTest], options)).toMatchObject({ status: 2 });
});

it("holds an agent back with the manual's stop hook, once, and only for a change", async () => {
  const options = checkout();
  const [, hook] = /```sh\n(#!.*?)```/s.exec(readFileSync(join(repository, "docs/verify.md"), "utf8"))!;
  const programs = folderWith({ hook, runassay: `->${bin}` });
  writeTree(options.cwd, { "package.json": '{"scripts": {"test": "node --test"}}' });
  git(options.cwd, "add", "package.json");
  git(options.cwd, "commit", "-m", "Add a test script");
  const env = cliEnv({ ...options, env: { PATH: `${programs}:${process.env.PATH}` } });
  const stop = (again) =>
    start("hook", [], { cwd: options.cwd, env, input: JSON.stringify({ stop_hook_active: again }) }).ended;
  expect(await stop(false)).toMatchObject({ status: 2, stderr: expect.stringContaining("TEST_STILL_FAILS: is 3") });
  expect(await stop(true)).toMatchObject({ status: 0, stderr: "" });
  git(options.cwd, "checkout", "n.js");
  expect(await stop(false)).toMatchObject({ status: 0, stderr: "" });
});

it("ends the tests' processes on Ctrl-C", async () => {
  const seconds = `${randomInt(100_000, 999_999)}.5`;
  await using command = startCli(["verify", "--", "sh", "-c", `sleep ${seconds}`], checkout());
  await expect.poll(() => processesWith(`sleep\0${seconds}`)).toHaveLength(1);
  await command.stop("SIGINT");
  expect(await command.ended).toMatchObject({ status: 4, stdout: expect.stringMatching(/^Cancelled/) });
  expect(processesWith(seconds)).toEqual([]);
});

it.each([
  [[], /Give the test command/],
  [["--", "npm test"], /give each word apart/],
  [["--base", "absent", ...nodeTest], /--base: "absent" is no commit/],
  [["--patch", "absent", ...nodeTest], /Cannot read absent/],
  [["--workdir", "..", ...nodeTest], /--workdir: .. is outside/],
  [["--env", "A", ...nodeTest], /NAME=VALUE/],
  [["--mount", "..", ...nodeTest], /holds the checkout/],
  [["--setup-after-patch", ...nodeTest], /needs setup/],
])("refuses %j before a run exists", async (args, message) => {
  const options = checkout();
  expect(await runassay(["verify", ...args], options)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
  expect((await runassay(["runs", "list", "--json"], options)).json().runs).toEqual([]);
});

it("says what to do outside a checkout, before the first commit, and with nothing changed", async () => {
  const cwd = folderWith({ a: "" });
  const complaint = async () => (await runassay(["verify", ...nodeTest], { cwd })).stderr;
  expect(await complaint()).toContain("works in a git checkout");
  git(cwd, "init");
  expect(await complaint()).toContain("no commit yet");
  git(cwd, "add", "a");
  git(cwd, "commit", "-m", "Base");
  expect(await complaint()).toContain("--base HEAD~1");
});
