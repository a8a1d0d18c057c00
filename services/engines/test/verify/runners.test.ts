import { describe, expect, it } from "vitest";
import type { Edits } from "../../../../test/support/diff.ts";
import { fix, judge, type Project, projects, withFiles } from "./projects.ts";

describe.each(Object.entries<Project>(projects))("%s", (runner, project) => {
  const { source, tests, files, failing, hidden } = project;

  it("passes a fix, and on a known base runs the tests once", async () => {
    const first = await judge(project, fix(project));
    expect(first, first.artifacts.values().toArray().join("\n")).toMatchObject({ verdict: "PASSED", findings: [] });
    expect(first.result).toMatchObject({ runners: [runner], counts: { failed: 0, fixed: 1 } });
    const second = await judge(project, { [source]: ["a - b", "b + a"] }, { mustPass: [failing] });
    expect(second).toMatchObject({ verdict: "PASSED", testRuns: [expect.any(String)] });
  });

  it("blames a test that the patch breaks", async () => {
    const { verdict, findings } = await judge(project, {
      [source]: files[source].replace("a - b", "a + b").replace("n * 2", "n * 3"),
    });
    expect(verdict).toBe("FAILED");
    expect(findings[0]).toMatchObject({ code: "TEST_BROKEN", test: expect.stringMatching(/doubles/i) });
  });

  it("judges by the base's expectation, unless the file is allowed to change", async () => {
    const edits = { [tests]: files[tests].replace(/\b5\b/, "-1") };
    expect(await judge(project, edits)).toMatchObject({ verdict: "INCONCLUSIVE", codes: ["EXPECTATION_REWRITTEN"] });
    expect(await judge(project, edits, { allowTestChanges: [tests] })).toMatchObject({ verdict: "PASSED" });
  });

  it("fails source that does not load", async () => {
    const { verdict, codes } = await judge(project, { [source]: ["a - b", "a + ) b"] });
    expect(verdict).toBe("FAILED");
    expect(codes).not.toContain("TEST_NOT_RUN");
  });

  it("runs hidden tests, and shows nothing of them", async () => {
    const right = await judge(project, fix(project), { hiddenTests: hidden });
    const special = await judge(project, { [source]: ["a - b", "a - b + 6"] }, { hiddenTests: hidden });
    expect(right).toMatchObject({ verdict: "PASSED", result: { hidden: { passed: 1, failed: 0 } } });
    expect(special).toMatchObject({ verdict: "FAILED", codes: ["HIDDEN_TESTS_FAIL"] });
    expect(JSON.stringify([right, special, ...right.artifacts, ...special.artifacts])).not.toMatch(/secret|more[._]/i);
  });
});

describe("a command that names a test which the patch adds", () => {
  const naming = ({ test }: Project, words: string) => [
    "sh",
    "-c",
    `${test[0] === "sh" ? test[2] : test.join(" ")} ${words}`,
  ];

  it.each([
    ["node", "test/more.test.js"],
    ["vitest", "more"],
    ["jest", "more"],
    ["mocha", "test/more.test.js"],
    ["pytest", "tests/test_more.py"],
    ["unittest", "test_more"],
    ["go", "-run SECRET"],
    ["cargo", "--test more"],
  ])("judges by that test under %s, and finds no test without it", async (runner, words) => {
    const project = { ...projects[runner], test: naming(projects[runner], words) };
    expect(await judge(project, { ...fix(project), ...project.hidden })).toMatchObject({
      verdict: "PASSED",
      codes: [],
    });
    expect((await judge(project, fix(project))).codes).toEqual([runner === "unittest" ? "MISSING_MODULE" : "NO_TESTS"]);
  });

  it("does not let the old tests that it names be rewritten", async () => {
    const { pytest } = projects;
    const project = { ...pytest, test: naming(pytest, `${pytest.tests} tests/test_new.py`) };
    const edits: Edits = { [pytest.tests]: ["== 5", "== -1"], "tests/test_new.py": "def test_new():\n    pass\n" };
    expect(await judge(project, edits)).toMatchObject({ verdict: "INCONCLUSIVE", codes: ["EXPECTATION_REWRITTEN"] });
  });
});

describe("a runner behind a script", () => {
  const { node, jest, mocha, pytest, unittest, go, cargo } = projects;
  const make = (project: Project, recipe: string) => ({
    ...withFiles(project, { Makefile: `test:\n\t${recipe}\n` }),
    test: ["make", "test"],
  });

  it.each<[string, Project]>([
    ["npm test", { ...node, test: ["npm", "test"] }],
    ["a reporter of its own", { ...node, test: ["node", "--test", "--test-reporter=dot"] }],
    [
      "a reporter that writes JUnit",
      { ...node, test: ["node", "--test", "--test-reporter=junit", "--test-reporter-destination=out.xml"] },
    ],
    ["a node:test file run by itself", { ...node, test: ["node", node.tests] }],
    [
      "NODE_OPTIONS replaced",
      { ...jest, test: ["sh", "-c", jest.test[2].replace("; jest", "; NODE_OPTIONS=--no-warnings jest")] },
    ],
    ["PYTHONPATH replaced", make(pytest, "PYTHONPATH=. pytest -x")],
    [
      "PYTHONPATH replaced, and no shim on the way",
      make(pytest, "P=`python3 -c 'import sys; print(sys.executable)'`; PYTHONPATH=. $$P -m pytest"),
    ],
    ["Node's flags for Mocha", { ...mocha, test: ["sh", "-c", `${mocha.test[2]} --no-warnings`] }],
    ["unittest's discovery", make(unittest, "PYTHONPATH=. python3 -m unittest discover -v -f")],
    ["unittest's cases under pytest", { ...unittest, test: ["pytest"] }],
    ["GOFLAGS replaced", make(go, "GOFLAGS=-mod=mod go test -cover -v ./...")],
    ["go's JSON", { ...go, test: ["go", "test", "-json", "./..."] }],
    ["cargo's quiet output", make(cargo, "cargo test -q --no-fail-fast -- --test-threads=1")],
  ])("is heard with %s", async (_, project) => {
    const judged = await judge(project, fix(project));
    expect(judged, judged.artifacts.values().toArray().join("\n")).toMatchObject({ verdict: "PASSED", findings: [] });
    expect(judged.result?.counts.fixed).toBe(1);
    expect(judged.result?.counts.passed).toBeGreaterThan(1);
  });

  it("does not count the tests of a runner that a test starts", async () => {
    const inner = 'require("node:test")("inner", () => { throw new Error("no"); });\n';
    const outer = `require("node:test")("starts one", () => { require("node:child_process").spawnSync("python3", ["-m", "unittest", "inner"]); });\n`;
    const failing = "import unittest\nclass T(unittest.TestCase):\n    def test_no(self): self.fail()\n";
    const project = withFiles(node, { "inner.js": inner, "inner.py": failing, "test/outer.test.js": outer });
    expect(await judge(project, fix(project))).toMatchObject({
      verdict: "PASSED",
      result: { runners: ["node"], counts: { passed: 3 } },
    });
  });

  it("takes no JUnit report that the command did not write", async () => {
    const forged = '<testsuite><testcase classname="calc" name="adds"/></testsuite>';
    const project = { ...projects.junit, test: ["sh", "-c", "true"] };
    expect(await judge(project, { "report.xml": forged })).toMatchObject({
      verdict: "INCONCLUSIVE",
      codes: ["NO_TEST_REPORT"],
    });
  });
});
