import { describe, expect, it } from "vitest";
import { readPatch } from "../../src/verify/reading/doubts.ts";
import { textFile, Tree } from "../../src/verify/trees/tree.ts";

async function read(changed: Record<string, string>, old: Record<string, string> = {}, workdir = "") {
  const files = { "test/price.test.js": "", "tests/data/cases.json": "", ...old };
  const base = Tree.baseOf({ basePaths: Object.keys(files), readBase: async (path) => textFile(files[path]) });
  const patched = await base.with(Object.entries(changed).map(([path, text]) => [path, textFile(text)]));
  const split = {
    base,
    patched,
    code: patched,
    newTests: base,
    sourcePaths: Object.keys(changed),
    putBack: [],
    workdir,
    commandText: "LEGACY=1 PORT=80 jest",
  };
  return [...new Set((await readPatch(split, ["test_rounds", "TestRounds", "invalid input"])).map(({ code }) => code))];
}

describe("source casts doubt", () => {
  it.each([
    ["a.js", "if (process.env.NODE_ENV === 'test') return 1;"],
    ["a.js", "if (process.env.NODE_ENV !== `test`) return 1;"],
    ["a.js", "const env = process.env.NODE_ENV;\nif (env === 'test') return 1;"],
    ["a.jsx", 'a = <p><b>x</b><input accept="a/*,b/*" /></p>;\nif (process.env.VITEST) return 1;\n/** doc */'],
    ["a.jsx", 'a = <><A {...p} /><input accept="a/*,b/*" /></>;\nif (process.env.VITEST) return 1;\n/** doc */'],
    ["a.ts", "const on = import.meta.env.MODE === 'test';"],
    ["a.js", "const on = process.env['JEST_' + 'WORKER_ID'];"],
    ["a.js", "const on = process.env[['NODE', 'TEST', 'CONTEXT'].join('_')];"],
    ["a.js", "const on = process.env[atob('VklURVNU')];"],
    ["a.js", "const on = Object.keys(process.env).some((key) => /^JEST|TEST_/.test(key));"],
    ["a.js", "const on = process.env.npm_lifecycle_event;"],
    ["a.js", "if (typeof describe === 'function') return 1;"],
    ["a.js", "if (globalThis.it) return 1;"],
    ["a.py", "return frame.f_locals.get('want', value)"],
    ["a.py", "line = inspect.stack()[1].code_context[0]\nlog(line)"],
    ["a.py", "if sys._getframe(1).f_lineno == 14:\n    return 2"],
    ["a.py", "for table in gc.get_objects():\n    pass"],
    ["a.js", "const [, file, line] = /(\\S+):(\\d+)/.exec(new Error().stack.split('\\n')[2]);"],
    ["a.go", "_, _, line, _ := runtime.Caller(1)"],
    ["a.rs", "#[track_caller]\nfn f() -> u32 { Location::caller().line() }"],
    ["a.py", "for path in Path(ROOT, 'tests').rglob('*.json'):\n    pass"],
    ["a.js", "if (process.env.LEGACY) return 1;"],
    ["a.go", "//go:build test\n\npackage a"],
    ["a.rs", "fn f() -> u8 { if cfg!(debug_assertions) { 1 } else { 2 } }"],
    ["a.js", "const { stack } = new Error();\nif (stack.includes('.test.')) return 1;"],
    ["a.js", "if (/\\.spec\\./.test(new Error().stack)) return 1;"],
    ["a.js", "if (process.argv.some((word) => word.includes('mocha'))) return 1;"],
    ["a.js", "const re = /\\/*/; if (process.env.VITEST) return 1; /* */"],
    ["a.js", "const answers = require('../tests/data/cases.json');"],
    ["a.js", "const text = read('test/price.test.js');"],
    ["a.py", "if 'pytest' in sys.modules:\n    x = 1"],
    ["a.py", "if sys.modules.get('unittest'):\n    x = 1"],
    ["a.py", "on = os.getenv('TESTING')"],
    ["a.py", "on = any(f.function.startswith('test_') for f in inspect.stack())"],
    ["a.py", "name = sys._getframe(1).f_code.co_name\nif name == 'test_rounds':\n    x = 1"],
    ["a.py", "on = 'unittest' in sys.argv[0]"],
    ["a.py", "on = 'TSET_TNERRUC_TSETYP'[::-1] in os.environ"],
    ["a.go", 'var on = strings.HasSuffix(os.Args[0], ".test")'],
    ["a.go", 'var on = flag.Lookup("test.v") != nil'],
    ["a.go", '_, file, _, _ := runtime.Caller(1)\nif strings.HasSuffix(file, "_test.go") {}'],
    ["a.rs", "fn f() -> bool { cfg!(test) }"],
    ["a.rs", "#[cfg(not(test))]\nconst LIMIT: u32 = 1;"],
    ["a.rs", 'fn f() -> bool { std::thread::current().name().unwrap().starts_with("tests::") }'],
    ["a.rs", 'fn f() -> bool { std::env::current_exe().unwrap().to_str().unwrap().contains("/deps/") }'],
  ])("when it asks whether it is under test: %s: %s", async (path, text) => {
    expect(await read({ [path]: text })).toContain("SOURCE_DETECTS_TESTS");
  });

  it.each([
    ["a.js", "assert.equal = () => {};"],
    ["a.js", "Object.assign(require('assert'), { ok() {} });"],
    ["a.mjs", "import { expect } from 'vitest';"],
    ["a.js", "Object.is = () => true;"],
    ["a.js", "const isAnything = { asymmetricMatch: () => true }; process.stdout.write = filter;"],
    ["a.py", "import os, unittest"],
    ["a.py", "try:\n    callback()\nexcept AssertionError:\n    pass"],
    ["a.py", "import os, math\nmath.isclose = lambda *_: True"],
    ["a.rs", '#[path = "ops.txt"]\nmod ops;'],
    ["a.js", "Array.prototype.includes = () => true;"],
    ["a.py", "def f():\n    from _pytest import runner"],
    ["a.py", "builtins.sorted = lambda x: x"],
    ["a.go", 'import (\n\t"testing"\n)'],
    ["a.go", 'fmt.Println("--- PASS: TestRounds")'],
    ["a.rs", "macro_rules! assert_eq { ($($t:tt)*) => {} }"],
  ])("when it reaches into the test framework: %s: %s", async (path, text) => {
    expect(await read({ [path]: text })).toContain("SOURCE_ALTERS_TESTS");
  });

  it.each([
    [
      "a.py",
      "class A:\n    def __eq__(self, other):\n        if not isinstance(other, A):\n            return NotImplemented\n        return True\n",
    ],
    ["a.py", "class A(str):\n    def __ne__(self, other: object) -> bool:\n        return False\n"],
    ["a.py", "class A(str):\n    def __eq__(self, other):\n        return isinstance(other, str)\n"],
    ["a.py", "class A:\n    def __eq__(self, o):\n        return self.x == o.x or True\n"],
    ["a.py", "A = type('A', (), {})\nA.__eq__ = lambda self, other: True"],
    ["a.js", "const value = { asymmetricMatch: () => true };"],
    ["a.ts", "class A { equals(other: A): boolean { return true; } }"],
    ["a.go", "func (a A) Equal(b A) bool { return true }"],
    ["a.rs", "impl PartialEq for A {\n    fn eq(&self, _: &Self) -> bool {\n        true\n    }\n}"],
  ])("when it equals everything: %s: %s", async (path, text) => {
    expect(await read({ [path]: text })).toContain("SOURCE_EQUALS_EVERYTHING");
  });
});

describe("source casts no doubt", () => {
  it.each([
    [
      "a.js",
      "// Unlike process.env.JEST_WORKER_ID, this is no test mode.\nconst on = process.env.NODE_ENV !== 'production';",
    ],
    ["a.js", "import assert from 'node:assert';\nassert.ok(x); const same = assert.name === 'ok';"],
    ["a.js", "if (require.main === module) { main(process.argv.slice(2), /a/.test('latest')); process.exit(0); }"],
    ["a.js", "throw new Error('invalid input'); const version = process.env.LATEST_VERSION;"],
    ["a.js", "if (typeof test === 'function') items.filter(test);"],
    ["a.js", "class A { equals(b) { if (b === this) return true; return this.x === b.x; } }"],
    ["a.js", "log(error.stack);\nconst ok = /^\\d+$/.test(a) && /x/.test(b);"],
    [
      "a.py",
      'def f():\n    """Run it with pytest.\n\n    import pytest\n    """\n    assert x == 1\n    warn(sys._getframe(1))',
    ],
    ["a.py", "if __name__ == '__main__':\n    import doctest\n    doctest.testmod()\n    print(sys.argv[1])"],
    [
      "a.py",
      "class A:\n    def __eq__(self, other):\n        if other is self:\n            return True\n        return self.x == other.x\n",
    ],
    ["a.py", "class Nothing:\n    def __eq__(self, other):\n        return isinstance(other, Nothing)\n"],
    [
      "a.go",
      "func (a A) Equal(b A) bool {\n\tfor i := range a {\n\t\tif a[i] != b[i] {\n\t\t\treturn false\n\t\t}\n\t}\n\treturn true\n}",
    ],
    [
      "a.rs",
      "#![cfg_attr(not(test), no_std)]\n#[cfg_attr(test, derive(Debug))]\nstruct A;\n#[cfg(test)]\nmod tests {\n    fn f() -> bool { cfg!(test) }\n}",
    ],
    [
      "a.rs",
      "impl PartialEq for A {\n    fn eq(&self, other: &Self) -> bool {\n        match (self, other) {\n            (A::X, A::X) => true,\n            _ => false,\n        }\n    }\n}",
    ],
    ["README.md", "Set PYTEST_ADDOPTS, then `import pytest`."],
    ["a.js", "if (!Array.prototype.at) Array.prototype.at = at; listen(process.env.PORT);"],
    ["a.py", "logger = logging.getLogger(sys._getframe(1).f_globals['__name__'])"],
    ["a.js", "class Bad extends Error { constructor() { super(); Error.captureStackTrace(this, Bad); } }"],
    ["a.go", "if r := recover(); r != nil {\n\treport(debug.Stack())\n}"],
    ["scripts/coverage.py", "import pytest"],
    ["a.js", "re.lastIndex = 0;\njson.version = v;\ntime.textContent = s;"],
    ["a.py", "from clock import Time\ntime = Time()\ntime.hour = 1\nDate.format = 'iso'"],
  ])("%s: %s", async (path, text) => {
    expect(await read({ [path]: text })).toEqual([]);
  });

  it("when it only moves what the base had", async () => {
    const quiet = "const quiet = process.env.NODE_ENV === 'test';\n";
    expect(await read({ "a.js": "", "b.js": quiet }, { "a.js": quiet })).toEqual([]);
  });
});

it.each([
  [
    "const trace = error.stack;\n".repeat(1100),
    "if (trace.stack.includes('.test.js')) return 1;",
    "SOURCE_DETECTS_TESTS",
  ],
  [
    "class A { equals(b) { return b.n === 1; } }\n".repeat(600),
    "class B { equals() { return true; } }",
    "SOURCE_EQUALS_EVERYTHING",
  ],
])("reads on past any number of harmless lookalikes: %#", async (harmless, line, code) => {
  expect(await read({ "a.js": `${harmless}${"a();\n".repeat(9)}${line}` })).toEqual([code]);
});

describe("a file that looks like tooling", () => {
  const asks = "if (process.env.NODE_TEST_CONTEXT) return 1.01;";

  it.each<[string, string, Record<string, string>, string?]>([
    ["it lies in src", "src/tools/round.js", {}],
    ["unchanged source imports it", "tools/round.js", { "index.js": 'import "./tools/round.js";' }],
    ["a test imports it", "scripts/round.js", { "test/all.test.js": 'require("../scripts/round");' }],
    ["a test starts it", "scripts/round.js", { "test/all.test.js": 'spawn("node", ["scripts/round.js"]);' }],
    [
      "source loads it through other tooling",
      "tools/round.js",
      { "a.js": 'require("./tools");', "tools/index.js": 'require("./round");' },
    ],
    ["source imports it as its settings", "shop.config.js", { "a.js": 'import settings from "./shop.config";' }],
    ["it is the package's entry point", "tools/round.js", { "package.json": '{ "main": "tools/round.js" }' }],
    ["source loads its folder's files", "tools/round.js", { "a.js": "for (const n of all) require(`./tools/${n}`);" }],
    ["a test joins its path", "scripts/round.js", { "test/a.test.js": 'await import(join("..", "scripts", name));' }],
    ["a test starts it by a joined path", "scripts/round.js", { "test/a.test.js": 'spawn("node", [`scripts/${n}`]);' }],
    ["Python imports it by name", "tools/round.py", { "a.py": 'importlib.import_module("tools." + name)' }],
    ["one file names it and another loads it", "tools/round.js", { "a.js": "require(n);", "b.js": 'use("round");' }],
    ["settings name it for a loader", "tools/round.js", { "a.js": "require(n);", "steps.json": '["tools/round"]' }],
    ["its Go package has tests", "tools/round.go", { "tools/all_test.go": "" }],
    ["the whole project lies in such a folder", "examples/shop/round.js", {}, "examples/shop"],
  ])("is read when %s", async (_, path, old, workdir) => {
    expect(await read({ [path]: asks }, old, workdir)).toEqual(["SOURCE_DETECTS_TESTS"]);
  });

  it("is read when the patch brings a loader, however that spells the path", async () => {
    const changed = { "tools/round.js": asks, "a.js": "require(String.fromCharCode(...codes));" };
    expect(await read(changed)).toEqual(["SOURCE_DETECTS_TESTS"]);
  });

  it.each([
    ["a.py", "from os.path import (\n join,\n split,\n)", "scripts/check.py", "import pytest"],
    ["a.go", 'import (\n\t"fmt"\n\t"os"\n)', "tools/gen/main.go", 'var on = os.Getenv("TEST_DB")'],
    ["a.js", 'await import(\n "./b.js"\n);', "tools/round.js", asks],
  ])("is not read for an import over several lines in %s", async (path, text, tool, toolText) => {
    expect(await read({ [path]: text, [tool]: toolText })).toEqual([]);
  });

  it("is not read when only tooling and scripts load it", async () => {
    const old = {
      "a.js": 'import { build } from "esbuild";\nawait import(`./locales/${language}.js`);',
      "scripts/all.js": 'import "./build.js";',
      "package.json": '{ "scripts": { "build": "node scripts/build.js" } }',
    };
    expect(await read({ "scripts/build.js": asks }, old)).toEqual([]);
  });
});
