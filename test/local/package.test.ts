import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { findProgram } from "@runassay/engines/sandbox/search-path";
import { expect, it } from "vitest";
import { cliEnv } from "../support/cli.ts";
import { repository, tempFolder, writeFiles } from "../support/folders.ts";
import { start } from "../support/processes.ts";
import { checkout, git, shopFiles } from "../support/shop.ts";

const minutes = 60_000;

async function run(program: string, args: string[], options: Parameters<typeof start>[2]) {
  const { status, stdout, stderr } = await start(program, args, options).ended;
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** A repository of the work tree as it is, committed or not. */
function sourceCopy() {
  const folder = tempFolder();
  for (const path of git(repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
    if (path && existsSync(join(repository, path))) cpSync(join(repository, path), join(folder.path, path));
  }
  git(folder.path, "init");
  git(folder.path, "add", ".");
  git(folder.path, "commit", "--message", "copy");
  return folder;
}

function fixedShop() {
  const shop = checkout();
  writeFiles(shop.path, { "price.js": shopFiles["price.js"]!.replace("floor", "round") });
  return shop;
}

/** The line that must not compile shows that the types are real ones. */
const clientProgram = `import { createClient, type Run } from "runassay/client";
const client = createClient({ url: "https://runassay.example" });
export const verdictOf = async (id: string): Promise<Run["verdict"]> => (await client.getRun(id)).verdict;
// @ts-expect-error
export const wrong = () => client.submit({ verify: { patch: 1 } });
console.log(typeof client.submit);
`;

it.each(["a tarball", "a git URL"])(
  "judges another repository's change when installed from %s",
  { timeout: 10 * minutes },
  async (from) => {
    using prefix = tempFolder();
    using source = sourceCopy();
    using shop = fixedShop();
    const env = { ...cliEnv({ home: join(prefix.path, "data") }), npm_config_prefer_offline: "true" };
    const packed = async () =>
      (await run("npm", ["pack", "--silent"], { cwd: source.path, env })).trim().split("\n").at(-1)!;
    const what =
      from === "a tarball" ? [join(source.path, await packed())] : ["--install-links", `git+file://${source.path}`];
    await run("npm", ["install", "--global", "--prefix", prefix.path, ...what], { cwd: prefix.path, env });
    source[Symbol.dispose]();
    expect(
      await run(join(prefix.path, "bin/runassay"), ["verify", "--", "node", "--test"], { cwd: shop.path, env }),
    ).toMatch(/^PASSED/m);

    const cwd = join(prefix.path, "lib");
    writeFiles(cwd, { "program.mts": clientProgram });
    await run(
      join(repository, "node_modules/.bin/tsc"),
      ["--noEmit", "--strict", "--module", "nodenext", "program.mts"],
      { cwd },
    );
    expect(await run(process.execPath, ["program.mts"], { cwd })).toBe("function\n");
  },
);

it(
  "under a Node that is too old, uses what make installed, or prints a command that works",
  { timeout: 5 * minutes },
  async () => {
    using home = tempFolder();
    using shop = fixedShop();
    const npx = (...args: string[]) =>
      execFileSync("npx", ["--yes", "--prefer-offline", ...args], { cwd: home.path, encoding: "utf8" });
    const oldNode = npx("--package=node@20", "--", "node", "--print", "process.execPath").trim();
    const env = cliEnv({ home: home.path, env: { PATH: dirname(oldNode) + delimiter + process.env.PATH } });
    using clone = tempFolder();
    cpSync(join(repository, "bin"), join(clone.path, "bin"), { recursive: true });
    symlinkSync(join(repository, "services"), join(clone.path, "services"));
    const bin = join(clone.path, "bin/runassay");
    const refused = await start(bin, ["verify", "--", "sh", "-c", "node --test # it's"], {
      cwd: shop.path,
      env,
    }).ended;
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringMatching(/needs Node 24.*this is v20/) });
    const command = /^ +(npx .*)$/m.exec(refused.stderr)![1]!;
    expect(await run("sh", ["-c", command], { cwd: shop.path, env })).toMatch(/^PASSED/m);

    function link(folder: string, programs: string[]) {
      mkdirSync(join(clone.path, folder), { recursive: true });
      for (const name of programs) symlinkSync(findProgram(name, process.env.PATH)!, join(clone.path, folder, name));
    }
    link(".tools/bin", ["node", "bwrap"]);
    link("path", ["git"]);
    const bare = { ...env, PATH: [dirname(oldNode), join(clone.path, "path"), "/usr/bin"].join(delimiter) };
    expect(await run(bin, ["verify", "--", "node", "--test"], { cwd: shop.path, env: bare })).toMatch(/^PASSED/m);
    expect((await start(bin, ["runs", "get", "none"], { env: bare }).ended).status).toBe(2);
  },
);

it("runs the demo", async () => {
  const shown = await run(join(repository, "scripts/demo.sh"), [], { env: cliEnv({}) });
  expect(shown.match(/^(PASSED|FAILED|INCONCLUSIVE|NOT VALID)/gm)).toEqual([
    "PASSED",
    "FAILED",
    "INCONCLUSIVE",
    "PASSED",
    "NOT VALID",
  ]);
});

it("names no registry in its lockfile", () => {
  expect(readFileSync(join(repository, "package-lock.json"), "utf8")).not.toMatch(/"resolved": "https?:/);
});
