import { expect, it } from "vitest";
import { testSidePaths } from "../../src/verify/trees/roles.ts";
import { followCommand } from "../../src/verify/trees/scripts.ts";
import { textFile, Tree } from "../../src/verify/trees/tree.ts";

/** Whether the first file belongs to the tests, when a patch empties it. */
async function isTestSide(files: Record<string, string>, command = ["npm", "test"]) {
  const [path] = Object.keys(files);
  const base = Tree.baseOf({ basePaths: Object.keys(files), readBase: async (each) => textFile(files[each]) });
  const suite = { scripts: await followCommand(base, command, ""), workdir: "", testFiles: new Set<string>() };
  return (await testSidePaths(base, await base.with([[path, textFile("\n")]]), suite)).has(path);
}

it.each<[string, Record<string, string>, string[]?]>([
  [
    "a helper that shares its name with source",
    { "tests/utils.py": "", "app/a.py": "from .utils import x", "app/utils.py": "" },
  ],
  [
    "a fixture that shares its name with a setting",
    { "test/data/config.json": "", "src/a.js": 'read("data/config.json")' },
  ],
  [
    "a fixture named after the module it feeds",
    { "fixtures/cart.js": "", "src/cart.js": "", "cart.test.js": 'import c from "./fixtures/cart.js";' },
  ],
  [
    "data in a folder whose name the source uses for another thing",
    { "data/1.json": "", "a.js": 'stream.on("data", f)', "a.test.js": 'readdirSync("data")' },
  ],
  [
    "expected output beside data that the source lists",
    { "data/out.txt": "", "a.js": 'readdirSync("data")', "a.test.js": 'read("data/out.txt")' },
  ],
  ["a test file that did not run", { "app/test_a.py": "", "app/a.py": "import os" }],
  ["a table of cases", { "cases.py": "CASES = [1]", "test_a.py": "from cases import CASES" }],
  [
    "a helper whose assertion goes",
    { "common.py": "def eq(a, b):\n    assert a == b", "test_a.py": "from common import eq" },
  ],
  [
    "a setup file that the settings name",
    { "setup.js": "", "package.json": '{ "jest": { "setupFiles": ["./setup.js"] } }' },
  ],
  [
    "a Rust module that only tests declare",
    { "src/support.rs": "pub fn same() {}", "src/lib.rs": "#[cfg(test)]\nmod support;\n" },
  ],
  [
    "data that only inline Rust tests include",
    {
      "data/a.txt": "",
      "src/lib.rs": '#[cfg(test)]\nmod tests {\n    const A: &str = include_str!("../data/a.txt");\n}\n',
    },
  ],
  ["a Go helper in the package itself", { "util.go": "func same(t *testing.T) {}", "a.go": "" }],
  [
    "a script that a script sources",
    { "ci/lib.sh": "echo '<testsuite>'", "ci/run": 'pytest; . "$(dirname "$0")/lib.sh"' },
    ["sh", "ci/run"],
  ],
])("counts %s with the tests", async (_, files, command) => {
  expect(await isTestSide(files, command)).toBe(true);
});

it.each<[string, Record<string, string>, string[]?]>([
  [
    "a module that only tests import",
    { "lib/price.js": "assert.ok(x);", "test/all.test.js": 'require("../lib/price")' },
  ],
  [
    "a parser with an expect function",
    { "parser.js": "function expect(token) {}", "all.test.js": 'require("./parser")' },
  ],
  ["a module called vectors", { "vectors.py": "def dot(a, b): ...", "test_all.py": "import vectors" }],
  [
    "a module about football fixtures",
    { "src/fixtures/plan.js": "", "test/plan.test.js": 'import "../src/fixtures/plan.js";' },
  ],
  [
    "a module behind the index of such a folder",
    { "src/fixtures/plan.js": "", "src/app.js": 'import { plan } from "./fixtures";' },
  ],
  [
    "data that source and tests both read",
    { "rates.json": "", "a.js": 'require("./rates.json")', "a.test.js": 'require("./rates.json")' },
  ],
  ["data in a folder that the source lists", { "locales/de.json": "", "a.js": "read(`locales/${language}.json`)" }],
  [
    "a Rust module",
    {
      "src/scan.rs": "",
      "src/lib.rs": "mod scan;\n#[cfg(test)]\nmod tests {\n    use crate::scan;\n}\n",
      "tests/a.rs": "use x::scan;",
    },
  ],
  [
    "the program that a shell harness runs",
    { "bin/tool.sh": "echo 1", "test.sh": "sh bin/tool.sh" },
    ["sh", "test.sh"],
  ],
  ["a module whose name is like a test's", { "app/ab_test.py": "", "app/main.py": "from .ab_test import pick" }],
  ["a document", { "README.md": "", "package.json": '{ "files": ["README.md"] }' }],
])("counts %s as source", async (_, files, command) => {
  expect(await isTestSide(files, command)).toBe(false);
});
