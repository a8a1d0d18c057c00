import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { folderWith, git, repositoryWith, writeTree } from "../support/checkouts.ts";
import { runassay } from "../support/cli.ts";
import { repository } from "../support/folders.ts";

const testOf = (module) =>
  `require("node:test")("adds", () => require("node:assert").equal(require("${module}")(1, 2), 3));\n`;
const [wrong, right] = ["module.exports = (a, b) => a - b;\n", "module.exports = (a, b) => a + b;\n"];
const project = { "add.js": wrong, "add.test.js": testOf("./add.js") };
const fixed = { verdict: "PASSED", result: { counts: { fixed: 1 } } };

async function verify(cwd, args = ["--", "node", "--test"], { home = folderWith(), env = {} } = {}) {
  return (await runassay(["verify", "--json", ...args], { cwd, home, env })).json();
}

/** Every path, `.git` included, with the time of its last change. */
function snapshot(root) {
  const paths = ["", ...readdirSync(root, { recursive: true, encoding: "utf8" })];
  return paths.map((path) => `${path} ${lstatSync(join(root, path), { bigint: true }).ctimeNs}`);
}

async function patchedFiles(run, home) {
  const { stdout } = await runassay(["artifacts", "get", run.id, "patch.diff"], { home });
  return Array.from(stdout.matchAll(/^diff --git a\/\S+ b\/(\S+)/gm), ([, path]) => path);
}

it("takes in staged, unstaged and untracked changes, and changes nothing in the checkout", async () => {
  const root = repositoryWith({
    ...project,
    empty: "",
    "old.txt": "old",
    "staged.txt": "1",
    ".gitignore": ".env\ndist/\n",
  });
  writeFileSync(join(root, "latin1.txt"), "caf\u00E9\n", "latin1");
  rmSync(join(root, "old.txt"));
  writeTree(root, {
    "staged.txt": "2",
    "add.js": 'module.exports = require("./lib/sum.js");\n',
    "lib/sum.js": 'module.exports = require("plus");\n',
    "node_modules/plus/index.js": `require("fs").writeFileSync(__dirname + "/cache", "");\n${right}`,
    "lib/__pycache__/a.pyc": "",
    ".env": "SECRET",
    "dist/stale.js": "",
  });
  git(root, "add", "staged.txt");
  git(root, "init", "-q", "nested");
  const [before, home] = [snapshot(root), folderWith()];
  const run = await verify(
    root,
    ["--", "sh", "-c", "! test -e .env -o -e dist -o -e .git && touch made && node --test"],
    { home },
  );
  expect(run).toMatchObject(fixed);
  expect(await patchedFiles(run, home)).toEqual(["add.js", "latin1.txt", "lib/sum.js", "old.txt", "staged.txt"]);
  expect(snapshot(root)).toEqual(before);
});

// Were the checkout's own code reached, the test would pass on the base too, and nothing would count as fixed.
describe.each([[[]], [["--no-sandbox"]]])("with flags %j, the tree under test is what is reached through", (flags) => {
  it.each(["relative", "absolute"])("a workspace's %s link, from a subfolder", async (kind) => {
    const root = repositoryWith({
      "packages/add/index.js": wrong,
      "packages/app/a.test.js": testOf("add"),
      ".gitignore": "node_modules/",
    });
    writeTree(root, {
      "node_modules/add": `->${kind === "relative" ? ".." : root}/packages/add`,
      "packages/add/index.js": right,
    });
    expect(await verify(join(root, "packages/app"), [...flags, "--", "node", "--test"])).toMatchObject(fixed);
  });

  it.each([
    ["an editable install", (root) => ({ "app.pth": `${root}/src\n` })],
    [
      "a copy that pip installed",
      (root) => ({ "app.py": "N = 1", "app-1.dist-info/direct_url.json": `{"url": "file://${root}", "dir_info": {}}` }),
    ],
  ])("%s in a venv", async (_, installed) => {
    const test = "import app, unittest\nclass T(unittest.TestCase):\n  def test_n(self): self.assertEqual(app.N, 2)\n";
    const root = repositoryWith({ "src/app.py": "N = 1\n", "test_app.py": test });
    execFileSync("python3", ["-m", "venv", "--without-pip", ".venv"], { cwd: root });
    const [python] = readdirSync(join(root, ".venv/lib"));
    writeTree(join(root, ".venv/lib", python, "site-packages"), installed(root));
    writeTree(root, { "src/app.py": "N = 2\n" });
    const env = { PATH: `${root}/.venv/bin:${process.env.PATH}` };
    expect(await verify(root, [...flags, "--", "python", "-m", "unittest"], { env })).toMatchObject(fixed);
  });
});

it("runs vitest, which writes among its dependencies, from a linked node_modules", async () => {
  const root = repositoryWith({
    "package.json": '{"type": "module", "scripts": {"test": "vitest run"}}',
    "vitest.config.ts": "export default {};\n",
    "n.js": "export default 1;\n",
    "n.test.js":
      'import { expect, it } from "vitest";\nimport n from "./n.js";\nit("is 2", () => expect(n).toBe(2));\n',
  });
  writeTree(root, { node_modules: `->${repository}node_modules`, "n.js": "export default 2;\n" });
  expect(await verify(root, ["--", "npm", "test"])).toMatchObject(fixed);
});

it("lends a submodule and what --mount names, and refuses to move a submodule", async () => {
  const [library, outside] = [repositoryWith({ "one.js": "module.exports = 1;" }), folderWith({ "data.json": "1" })];
  const root = repositoryWith({ ...project, ".gitignore": "generated.json" });
  git(root, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib");
  git(root, "commit", "-m", "Add a submodule");
  const factors = ["./lib/one.js", "./generated.json", `${outside}/data.json`].map((path) => `require("${path}")`);
  writeTree(root, {
    "generated.json": "1",
    "add.js": `module.exports = (a, b) => (a + b) * ${factors.join(" * ")};\n`,
  });
  expect(await verify(root, ["--mount", "generated.json", "--mount", outside, "--", "node", "--test"])).toMatchObject(
    fixed,
  );
  git(join(root, "lib"), "commit", "--allow-empty", "-m", "Move");
  expect((await verify(root)).error.message).toContain("moves the submodule lib");
});

it("mounts nothing through a link that the patch makes", async () => {
  const outside = folderWith();
  const root = repositoryWith({ ...project, "pkg/a": "", ".gitignore": "node_modules/" });
  rmSync(join(root, "pkg"), { recursive: true });
  writeTree(root, { pkg: `->/oldroot${outside}`, "add.js": right });
  git(root, "add", "-A");
  const patch = join(folderWith({ patch: `${git(root, "diff", "HEAD")}\n` }), "patch");
  git(root, "reset", "--hard");
  writeTree(root, { "pkg/node_modules/x": "" });
  expect(await verify(root, ["--patch", patch, "--", "node", "--test"])).toMatchObject(fixed);
  expect(readdirSync(outside)).toEqual([]);
});

it("keeps a data folder inside the checkout out of the patch", async () => {
  const root = repositoryWith(project);
  writeTree(root, { "add.js": right });
  const home = join(root, "data");
  await verify(root, undefined, { home });
  expect(await patchedFiles(await verify(root, undefined, { home }), home)).toEqual(["add.js"]);
});

it("forgets the base's outcome when a dependency changes", async () => {
  const [root, home] = [repositoryWith(project), folderWith()];
  writeTree(root, { "add.js": right, "node_modules/.package-lock.json": "{}" });
  const isCached = async () => (await verify(root, undefined, { home })).result.runs[0].cached;
  expect([await isCached(), await isCached()]).toEqual([false, true]);
  writeTree(root, { "node_modules/.package-lock.json": '{"packages": {}}' });
  expect(await isCached()).toBe(false);
});
