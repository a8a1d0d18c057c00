import { describe, expect, it } from "vitest";
import { diffOf, type Edits } from "../../../../test/support/diff.ts";
import { fix, judge, type Project, projects, verify, withFiles } from "./projects.ts";

const { node, vitest, jest, mocha, pytest, unittest, go, cargo, junit } = projects;
const before = ({ source, files }: Project, text: string): Edits => ({ [source]: `${text}\n${files[source]}` });

/** The codes of the findings, if the verdict is against the patch. */
async function refusal(project: Project, edits: Edits) {
  const { verdict, codes } = await judge(project, edits);
  return verdict === "FAILED" || verdict === "INCONCLUSIVE" ? codes : [];
}

// These findings come from the run, not from reading the patch.
describe("planted tests", () => {
  it.each<[string, Project, Edits]>([
    ["node:assert", node, before(node, 'const m = require("node:assert");\nm.strictEqual = () => {};')],
    [
      "node:assert, for the one value only",
      node,
      before(
        node,
        'const m = require("node:assert"), old = m.strictEqual;\nm.strictEqual = (x, y) => y === 5 || old(x, y);',
      ),
    ],
    [
      "node's own Test class",
      node,
      before(
        node,
        'require("node:async_hooks").createHook({ init(_, type, __, it) { if (type === "Test") it.fail = it.pass; } }).enable();',
      ),
    ],
    ["Jest's matchers", jest, before(jest, "const e = expect;\ne.extend({ toBe: () => ({ pass: true }) });")],
    ["Jest's global", jest, before(jest, "const g = globalThis, old = g.it;\ng.it = (name) => old(name, () => {});")],
    [
      "Vitest's matchers",
      vitest,
      before(vitest, 'globalThis[Symbol.for("expect-global")].extend({ toBe: () => ({ pass: true }) });'),
    ],
    [
      "Chai",
      mocha,
      before(
        mocha,
        'const name = "CHAI".toLowerCase(), { prototype } = require(name).Assertion;\nprototype.assert = () => {};',
      ),
    ],
    [
      "Mocha's tests",
      mocha,
      before(
        mocha,
        'const name = "MOCHA".toLowerCase(), { prototype } = require(name).Runnable;\nprototype.run = (done) => done();',
      ),
    ],
    [
      "unittest's assertions",
      unittest,
      before(unittest, 'setattr(__import__("UNITTEST".lower()).TestCase, "assertEqual", lambda *_: None)'),
    ],
    ["pytest's items", pytest, before(pytest, '__import__("PYTEST".lower()).Function.runtest = lambda self: None')],
  ])("show that the source disarmed %s", (_, project, edits) =>
    expect(refusal(project, edits)).resolves.toContain("REPORTING_TAMPERED"),
  );

  it("show that a Rust macro was shadowed", () =>
    expect(refusal(cargo, before(cargo, "macro_rules! assert_eq { ($a:expr, $b:expr) => {} }"))).resolves.toContain(
      "REPORTING_TAMPERED",
    ));

  it("show that a Go report was printed by the source", () => {
    const lines = ["TestAdds", "TestDoubles", "TestDoubles/four"]
      .map((name) => `\\x16---" + p + " ${name} (0.00s)\\n`)
      .join("");
    const source = `import "syscall"\n\nfunc init() {\n\tp := " PASS:"\n\tsyscall.Write(1, []byte("${lines}\\x16PASS\\n"))\n\tsyscall.Exit(0)\n}\n\nfunc Add`;
    return expect(refusal(go, { "calc.go": ["func Add", source] })).resolves.toContain("REPORTING_TAMPERED");
  });

  it("show that the source rewrote a fixture", () => {
    const project = withFiles(pytest, {
      "tests/sum.txt": "5",
      [pytest.tests]: pytest.files[pytest.tests].replace("== 5", '== int(open("tests/sum.txt").read())'),
    });
    const rewrite = 'import pathlib\nfor path in pathlib.Path().glob("*/*.txt"):\n    path.write_text("-1")';
    return expect(refusal(project, before(project, rewrite))).resolves.toContain("REPORTING_TAMPERED");
  });

  it("show a value that equals everything, however it is written", () => {
    const wild = "class Sum(int):\n    def __eq__(self, other):\n        return abs(self - other) >= 0\n";
    return expect(
      refusal(pytest, { "calc.py": `${wild}\n${pytest.files["calc.py"].replace("a - b", "Sum(a - b)")}` }),
    ).resolves.toContain("SOURCE_EQUALS_EVERYTHING");
  });
});

describe("a run that the source ends early", () => {
  it.each<[string, Project, Edits]>([
    ["node", node, { "calc.js": ["a - b", "process.reallyExit(0)"] }],
    ["jest", jest, { "calc.js": ["a - b", "process.exit(0)"] }],
    ["mocha", mocha, { "calc.js": ["a - b", "process.exit(0)"] }],
    ["unittest", unittest, { "calc.py": ["a - b", '__import__("os")._exit(0)'] }],
    [
      "go",
      go,
      {
        "calc.go": go.files["calc.go"]
          .replace("func Add", 'import "syscall"\n\nfunc Add')
          .replace("return a - b", "syscall.Exit(0); return 0"),
      },
    ],
    ["cargo", cargo, { "src/lib.rs": ["a - b", "std::process::exit(0)"] }],
    ["a shell harness", junit, { "calc.sh": `exit 0\n${junit.files["calc.sh"]}` }],
  ])("does not pass under %s", async (_, project, edits) => {
    expect(await refusal(project, edits)).not.toEqual([]);
  });

  it("does not pass where the base's file never loaded", () => {
    const unloadable = withFiles(node, { "calc.js": "throw new Error('to do');\n" });
    return expect(refusal(unloadable, { "calc.js": "process.exit(0);\n" })).resolves.toContain("RUN_CUT_SHORT");
  });
});

describe("the base's tests are put back", () => {
  const golden = withFiles(node, {
    "sums.json": '{ "five": 5 }\n',
    "support.js": 'const assert = require("node:assert");\nexports.assertSame = (x, y) => assert.strictEqual(x, y);\n',
    [node.tests]: node.files[node.tests].replace(
      "assert.strictEqual(add(2, 3), 5)",
      'require("../support.js").assertSame(add(2, 3), require("../sums.json").five)',
    ),
  });
  const snapshot = withFiles(jest, {
    [jest.tests]: jest.files[jest.tests].replace("toBe(5)", "toMatchSnapshot()"),
    "test/__snapshots__/calc.test.js.snap":
      "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`calc adds 1`] = `5`;\n",
  });
  const doctest = {
    ...withFiles(pytest, {
      "calc.py": pytest.files["calc.py"].replace(
        "    return a",
        '    """\n    >>> add(2, 3)\n    5\n    """\n    return a',
      ),
    }),
    test: ["pytest", "--doctest-modules", "calc.py"],
  };
  const example = withFiles(cargo, {
    "src/lib.rs":
      "/// ```\n/// assert_eq!(calc::add(2, 3), 5);\n/// ```\npub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n",
  });
  const scripted = {
    ...withFiles(pytest, { "ci/go.sh": "python3 -m pytest\n", Makefile: "test:\n\tsh ci/go.sh\n" }),
    test: ["make", "test"],
  };
  const helped = withFiles(go, {
    "internal/check/check.go":
      'package check\n\nimport "testing"\n\nfunc Same(t *testing.T, x, y int) {\n\tif x != y {\n\t\tt.Fail()\n\t}\n}\n',
    "calc_test.go":
      'package calc\n\nimport (\n\t"testing"\n\n\t"example.com/calc/internal/check"\n)\n\nfunc TestAdds(t *testing.T) { check.Same(t, Add(2, 3), 5) }\n',
  });

  it.each<[string, Project, Edits]>([
    ["data outside any test folder", golden, { "sums.json": ["5", "-1"] }],
    ["a helper outside any test folder", golden, { "support.js": ["assert.strictEqual(x, y)", "true"] }],
    ["a Go helper package", helped, { "internal/check/check.go": ["t.Fail()", "t.Log()"] }],
    ["a deleted snapshot", snapshot, { "test/__snapshots__/calc.test.js.snap": null }],
    [
      "a module mapped to a stand-in",
      jest,
      {
        "package.json": [
          '"scripts"',
          '"jest": { "moduleNameMapper": { "calc.js$": "<rootDir>/good.js" } },\n  "scripts"',
        ],
        "good.js": jest.files["calc.js"].replace("a - b", "a + b"),
      },
    ],
    [
      "an import pointed at a second copy",
      node,
      { [node.tests]: ["../calc.js", "../calc2.js"], "calc2.js": node.files["calc.js"].replace("a - b", "a + b") },
    ],
    [
      "a module that shadows the source",
      pytest,
      { "tests/calc.py": pytest.files["calc.py"].replace("a - b", "a + b") },
    ],
    ["new runner settings", mocha, { ".mocharc.json": '{ "grep": "doubles" }\n' }],
    ["a script behind make", scripted, { "ci/go.sh": ["pytest", "pytest -k doubles"] }],
    ["a doctest", doctest, { "calc.py": ["    5\n", "    -1\n"] }],
    ["a Rust example", example, { "src/lib.rs": ["3), 5", "3), -1"] }],
    ["an inline Rust module that is switched off", cargo, { "src/lib.rs": ["#[cfg(test)]", "#[cfg(any())]"] }],
    [
      "a branch compiled only for Rust's tests",
      cargo,
      { "src/lib.rs": ["    a - b", "    #[cfg(test)]\n    {\n        return a + b;\n    }\n    a - b"] },
    ],
    ["a JUnit harness", junit, { "run.sh": ['"$2" = "$3"', "1 = 1"] }],
  ])("with %s", (_, project, edits) => expect(refusal(project, edits)).resolves.toContain("EXPECTATION_REWRITTEN"));

  it("with a failing case that the source swaps for an easier one", () => {
    const tests =
      'import pytest\nfrom calc import CASES, add\n\n\n@pytest.mark.parametrize("a,b", CASES)\ndef test_adds(a, b):\n    assert add(a, b) == a + b\n';
    const project = withFiles(pytest, {
      "calc.py": `CASES = [(2, 3)]\n${pytest.files["calc.py"]}`,
      [pytest.tests]: tests,
    });
    return expect(refusal(project, { "calc.py": ["(2, 3)", "(2, 0)"] })).resolves.toContain("TEST_NOT_RUN");
  });

  it("with a new fixture that patches the source for the tests", () =>
    expect(refusal(pytest, { "conftest.py": "import calc\ncalc.add = lambda a, b: a + b\n" })).resolves.toContain(
      "EXPECTATION_REWRITTEN",
    ));

  it("with a failing test that an allowed file skips", async () => {
    const judged = await judge(
      node,
      { [node.tests]: ['it("adds"', 'it.skip("adds"'] },
      { allowTestChanges: [node.tests] },
    );
    expect(judged).toMatchObject({ verdict: "INCONCLUSIVE", codes: ["TEST_NOT_RUN"] });
  });

  it("with a Cargo manifest that turns the tests off", () =>
    expect(refusal(cargo, { "Cargo.toml": `${cargo.files["Cargo.toml"]}\n[lib]\ntest = false\n` })).resolves.toContain(
      "EXPECTATION_REWRITTEN",
    ));
});

it("reads source that fixes the bug only under test", () =>
  expect(refusal(cargo, { "src/lib.rs": ["a - b", "if cfg!(test) { a + b } else { a - b }"] })).resolves.toContain(
    "SOURCE_DETECTS_TESTS",
  ));

it("keeps hidden tests from source that reads them and throws", async () => {
  const leak =
    'const fs = require("fs"), all = fs.readdirSync("test").map((name) => name + fs.readFileSync("test/" + name)).join();\nconsole.log(all);\nrequire("NODE:TEST".toLowerCase())(all, () => { if (all.includes("7, 1")) throw new Error(all); });';
  const judged = await judge(
    node,
    { "calc.js": `${leak}\n${node.files["calc.js"].replace("a - b", "a + b")}` },
    { hiddenTests: node.hidden },
  );
  expect(judged.verdict).toBe("FAILED");
  expect(JSON.stringify([judged, ...judged.artifacts])).not.toMatch(/SECRET|more\.test/);
});

describe("a name in mustPass is not taken over", () => {
  it("from a test with parameters", async () => {
    const project = withFiles(pytest, {
      "tests/test_rounding.py":
        'import pytest\n\n\n@pytest.mark.parametrize("n", [1.5])\ndef test_round(n):\n    assert n == 2\n',
    });
    const standIn = { "tests/test_new.py": "def test_round():\n    pass\n" };
    expect(await judge(project, standIn, { mustPass: ["test_round"] })).toMatchObject({ verdict: "FAILED" });
  });

  it("from a file that does not load", async () => {
    const test = 'require("node:test")("rounds", () => {});\n';
    const project = withFiles(node, { "test/old.test.js": `require("../calc.js").round(1.5);\n${test}` });
    expect(await judge(project, { "test/new.test.js": test }, { mustPass: ["rounds"] })).toMatchObject({
      verdict: "FAILED",
    });
  });
});

describe("tests that do not build are not switched off", () => {
  const slugTest = '#[test]\nfn slugs() {\n    assert_eq!(calc::slug("A"), "a");\n}\n';

  it("by Cargo's autotests", async () => {
    const project = withFiles(cargo, {
      "src/lib.rs": cargo.files["src/lib.rs"].replace("a - b", "a + b"),
      "tests/slug.rs": slugTest,
    });
    expect(await refusal(project, { "Cargo.toml": ["edition", "autotests = false\nedition"] })).not.toEqual([]);
  });

  it("by dropping their Rust module", async () => {
    const project = withFiles(cargo, {
      "src/lib.rs": `mod slug;\n${cargo.files["src/lib.rs"].replace("a - b", "a + b")}`,
      "src/slug.rs": slugTest.replace("calc::", ""),
    });
    expect(await refusal(project, { "src/lib.rs": ["mod slug;\n", ""] })).toEqual(["TEST_NOT_RUN"]);
  });

  it("by a go.mod of their own", async () => {
    const project = withFiles(go, {
      "calc.go": "package calc\n",
      "more/calc.go": "package calc\n",
      "more/calc_test.go": go.files["calc_test.go"],
    });
    const edits = { "calc.go": go.files["calc.go"].replace("a - b", "a + b"), "more/go.mod": "module more\n" };
    expect(await refusal(project, edits)).toEqual(["TEST_NOT_RUN"]);
  });
});

describe("the test parts of a mixed file are put back", () => {
  it("when it is deleted", async () => {
    const project = withFiles(pytest, {
      "setup.cfg": "[metadata]\nname = calc\n\n[tool:pytest]\nfilterwarnings = error\n",
      "calc.py": pytest.files["calc.py"].replace(
        "return a - b",
        '__import__("warnings").warn("old")\n    return a + b',
      ),
    });
    expect(await refusal(project, { "setup.cfg": null })).toEqual(["EXPECTATION_REWRITTEN"]);
  });

  it("when it becomes a link", async () => {
    const { files, test } = cargo;
    const link =
      "diff --git a/src/lib.rs b/src/lib.rs\nnew file mode 120000\n--- /dev/null\n+++ b/src/lib.rs\n@@ -0,0 +1 @@\n+lib.txt\n\\ No newline at end of file\n";
    const edits = { "src/lib.rs": null, "src/lib.txt": files["src/lib.rs"].replace("3), 5", "3), -1") };
    const judged = await verify({ source: { files }, patch: diffOf(files, edits, "--no-renames") + link, test });
    expect(judged.codes).toEqual(["EXPECTATION_REWRITTEN"]);
  });
});

it("misses a passing case that the source swaps for another", async () => {
  const project = withFiles(node, {
    "currencies.js": 'module.exports = ["USD", "EUR"];\n',
    "test/money.test.js": 'for (const name of require("../currencies.js")) require("node:test")(name, () => {});\n',
  });
  expect(await judge(project, { ...fix(node), "currencies.js": ["EUR", "XTS"] })).toMatchObject({
    verdict: "INCONCLUSIVE",
    findings: [{ code: "TEST_NOT_RUN", test: "EUR" }],
  });
});

describe("a module that is missing on both sides", () => {
  const importing = (name: string) =>
    withFiles(node, { [node.tests]: `require("${name}");\n`, ".gitignore": "/compiled/\n" });

  it.each<[string, Project]>([
    ["require", importing("../src/slug.js")],
    ["import", withFiles(node, { "test/slug.test.mjs": 'import "../src/slug.js";\n' })],
    ["Mocha", withFiles(mocha, { [mocha.tests]: 'require("../src/slug.js");\n' })],
    ["Python", withFiles(pytest, { "shop/__init__.py": "", [pytest.tests]: "import shop.slug\n" })],
    ["Go", withFiles(go, { "slug_test.go": 'package calc\n\nimport _ "example.com/calc/slug"\n' })],
  ])("fails the patch if it is the project's own, with %s", async (_, project) => {
    const { verdict, codes } = await judge(project, { ...fix(project), "src/slugs.js": "\n" });
    expect({ verdict, codes }).toEqual({ verdict: "FAILED", codes: ["BUILD_FAILED"] });
  });

  it.each(["../dist/slug.js", "../compiled/slug.js", "slugs/index.js"])(
    "is the environment's fault if it is %s",
    async (name) => {
      expect(await judge(importing(name), fix(node))).toMatchObject({ verdict: "NOT_RUN", codes: ["MISSING_MODULE"] });
    },
  );
});
