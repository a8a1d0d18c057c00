import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { diffOf, type Edits } from "../../../../test/support/diff.ts";
import { openVerifier } from "../../../../test/support/verifier.ts";
import { fix, judge, type Project, projects, verify, withFiles } from "./projects.ts";

const { node, pytest, go } = projects;
const green = withFiles(node, { "calc.js": node.files["calc.js"].replace("a - b", "a + b") });
const tidy = { "calc.js": ["n * 2", "n + n"] as [string, string] };
const unrelated = withFiles(node, {
  "test/other.test.js": 'require("node:test")("is broken", () => { throw new Error("no"); });\n',
});

describe("mustPass", () => {
  it("is offered when a test fails on the base too, and works as offered", async () => {
    const first = await judge(unrelated, fix(node));
    expect(first).toMatchObject({
      verdict: "FAILED",
      findings: [{ code: "TEST_STILL_FAILS", test: "is broken", mustPass: ["calc > adds"] }],
    });
    const second = await judge(unrelated, fix(node), { mustPass: first.findings[0].mustPass });
    expect(second).toMatchObject({
      verdict: "PASSED",
      codes: ["FAILS_AS_ON_BASE"],
      conditions: { exemptions: { mustPass: ["calc > adds"] } },
    });
    // The remembered base could not excuse the failure, so the base ran again.
    expect(second.result?.runs.map(({ tree, cached }) => [tree, cached])).toEqual([
      ["base", true],
      ["patched", false],
      ["base", false],
    ]);
  });

  it("asks only for no regressions when it is empty", async () => {
    expect(await judge(node, tidy, { mustPass: [] })).toMatchObject({
      verdict: "PASSED",
      codes: ["FAILS_AS_ON_BASE", "NO_TEST_SHOWS_CHANGE"],
    });
  });

  it("is not met by a name that no test has", async () => {
    expect(await judge(node, fix(node), { mustPass: ["subtracts"] })).toMatchObject({
      verdict: "INCONCLUSIVE",
      codes: ["MUST_PASS_UNKNOWN"],
    });
  });

  it("excuses no test that the base never reached", async () => {
    const panics = withFiles(go, { "calc.go": go.files["calc.go"].replace("return a - b", 'panic("to do")') });
    const edits = { "calc.go": go.files["calc.go"].replace("a - b", "a + b").replace("n * 2", "n * 3") };
    expect(await judge(panics, edits, { mustPass: ["TestAdds"] })).toMatchObject({
      verdict: "INCONCLUSIVE",
      codes: ["NO_BASE_OUTCOME"],
    });
  });

  it("is not met by a file that still does not load", async () => {
    const unloadable = withFiles(unrelated, {
      "calc.js": "(\n",
      "test/other.test.js": 'require("node:test")("is fine", () => {});\n',
    });
    expect(await judge(unloadable, { "calc.js": "((\n" }, { mustPass: ["adds"] })).toMatchObject({ verdict: "FAILED" });
  });
});

describe("the environment", () => {
  it("is at fault for a module that one file lacks on both sides", async () => {
    const project = withFiles(pytest, { "tests/test_plot.py": "def test_plots():\n    import calc_plots\n" });
    const { verdict, findings } = await judge(project, fix(pytest));
    expect(verdict).toBe("NOT_RUN");
    expect(findings).toMatchObject([
      { code: "MISSING_MODULE", message: expect.stringContaining("calc_plots"), mustPass: [pytest.failing] },
    ]);
  });

  it("is not at fault for a module that only the patch needs", async () => {
    expect(await judge(pytest, { "calc.py": ["def add", "import calc_plots\n\n\ndef add"] })).toMatchObject({
      verdict: "FAILED",
    });
  });

  it("is at fault for a variable that the tests lack on both sides", async () => {
    const project = withFiles(pytest, { "conftest.py": 'import os\nos.environ["CALC_DATABASE"]\n' });
    expect(await judge(project, fix(pytest))).toMatchObject({ verdict: "NOT_RUN", codes: ["BASE_DOES_NOT_RUN"] });
  });

  it.each<[string, Project]>([
    ["a manifest that Node can't read", withFiles(node, { "package.json": "{" })],
    ["a manifest that npm can't read", { ...withFiles(node, { "package.json": "{" }), test: ["npm", "test"] }],
    ["an option that Node doesn't know", { ...node, test: ["node", "--test", "--no-such-option"] }],
    ["an option that pytest doesn't know", { ...pytest, test: ["pytest", "--no-such-option"] }],
    ["settings that Jest can't read", withFiles(projects.jest, { "jest.config.json": "{" })],
    ["settings that Mocha can't read", withFiles(projects.mocha, { ".mocharc.json": "{" })],
    ["settings that Vitest can't read", withFiles(projects.vitest, { "vitest.config.mjs": "throw new Error('no');" })],
    ["a go.mod that Go can't read", withFiles(go, { "go.mod": "{" })],
    ["a manifest that Cargo can't read", withFiles(projects.cargo, { "Cargo.toml": "{" })],
  ])("is at fault for %s", async (_, project) => {
    const { verdict, codes, summary } = await judge(project, fix(project));
    expect({ verdict, codes }, summary).toEqual({ verdict: "NOT_RUN", codes: ["BASE_DOES_NOT_RUN"] });
  });

  it("is at fault for a program that a step after the tests lacks", async () => {
    const judged = await judge({ ...node, test: ["sh", "-c", "node --test && calc-lint ."] }, fix(node));
    expect(judged).toMatchObject({ verdict: "NOT_RUN", codes: ["MISSING_PROGRAM"] });
  });

  it("is not at fault for Go code that the patch leaves unwritten", async () => {
    const project = withFiles(go, { "calc.go": "package calc\n" });
    expect(await judge(project, { "calc.go": "package calc\n\nfunc Sum() {}\n" })).toMatchObject({
      verdict: "FAILED",
      codes: ["BUILD_FAILED"],
    });
  });
});

describe("a patch that needs a new dependency", () => {
  const project = withFiles(node, { "install.sh": "mkdir node_modules\n" });
  const setup = ["sh", "-e", "install.sh"];
  const edits = (install: string) => ({
    "calc.js": node.files["calc.js"].replace("a - b", 'require("plus")(a, b)'),
    "install.sh": install,
  });
  const installs = edits('mkdir node_modules\necho "module.exports = (a, b) => a + b" >node_modules/plus.js\n');

  it("gets it only with setupAfterPatch, which the receipt records", async () => {
    expect(await judge(project, installs, { setup })).toMatchObject({ verdict: "FAILED" });
    expect(await judge(project, installs, { setup, setupAfterPatch: true })).toMatchObject({
      verdict: "PASSED",
      conditions: { exemptions: { setupAfterPatch: true } },
    });
  });

  it("fails if it breaks the setup", async () => {
    expect(await judge(project, edits("false\n"), { setup, setupAfterPatch: true })).toMatchObject({
      verdict: "FAILED",
      codes: ["PATCH_BREAKS_SETUP"],
    });
  });
});

describe("a step that is no test", () => {
  it("fails the patch if it passes on the base", async () => {
    const judged = await judge({ ...green, test: ["sh", "-c", "node --test && ! grep -q 'n + n' calc.js"] }, tidy);
    expect(judged).toMatchObject({ verdict: "FAILED", codes: ["COMMAND_FAILED"] });
  });

  it("decides nothing if it fails on both", async () => {
    expect(await judge({ ...node, test: ["sh", "-c", "node --test; exit 3"] }, fix(node))).toMatchObject({
      verdict: "INCONCLUSIVE",
      codes: ["COMMAND_FAILS_ON_BOTH"],
    });
  });
});

describe("limits", () => {
  const endless = withFiles(pytest, {
    "calc.py": pytest.files["calc.py"].replace("return a - b", "__import__('time').sleep(999)"),
  });

  it("leave the tests not run when both sides hang", async () => {
    const judged = await judge(endless, { "calc.py": ["999", "998"] }, { timeoutSeconds: 1 });
    expect(judged).toMatchObject({ verdict: "NOT_RUN", codes: ["TIME_LIMIT"] });
  });

  it.each([
    ["MEMORY_LIMIT", { RUNASSAY_LIMIT_MEMORY_MB: "150" }, "held = b'x' * 400_000_000\n__import__('time').sleep(999)"],
    [
      "PROCESS_LIMIT",
      { RUNASSAY_LIMIT_PROCESSES: "20" },
      "__import__('os').system('for n in $(seq 40); do sleep 999 & done; wait')",
    ],
  ])("end with %s", async (code, limit, greed) => {
    const { files, test } = projects.unittest;
    const patch = diffOf(files, { "calc.py": `${greed}\n${files["calc.py"]}` });
    const judged = await openVerifier({ env: { ...process.env, ...limit } })({ source: { files }, patch, test });
    expect(judged).toMatchObject({ verdict: "FAILED", codes: [code] });
  });

  it.each([
    ["a string of millions of escapes", { "data.py": `DATA = "${"\\n".repeat(5e6)}"\n` }],
    [
      "a manifest too deep to put its scripts back",
      { "package.json": `{"scripts":{},"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}` },
    ],
  ])("leave a patch with %s not run", async (_, edits) => {
    const judged = await judge(projects.junit, { ...fix(projects.junit), ...edits });
    expect([judged.verdict, judged.codes]).toEqual(["NOT_RUN", ["PATCH_TOO_LARGE"]]);
  });

  it("end a patch that prints without end", async () => {
    const judged = await judge(projects.junit, { "calc.sh": ["add()", "yes; add()"] });
    expect(judged).toMatchObject({ verdict: "FAILED", codes: ["OUTPUT_LIMIT"] });
    const patched = judged.result!.runs.find(({ tree }) => tree !== "base")!;
    expect(judged.artifacts.get(patched.log!)).toMatch(
      /^[y\n]{262144}\n\[\d+ bytes of output left out\]\n[y\n]{262144}$/,
    );
  });
});

it("calls a test flaky when a second run of one tree gives another outcome", async () => {
  // Nothing outlives a sandboxed run, so the count of runs is kept without a sandbox.
  using folder = mkdtempDisposableSync(join(tmpdir(), "flaky-"));
  const flips = `const fs = require("fs"), runs = "${folder.path}/runs";\nfs.appendFileSync(runs, "x");\nrequire("node:test")("flips", () => { if (fs.readFileSync(runs).length === 2) throw new Error("no"); });\n`;
  const files = { ...node.files, "test/flips.test.js": flips };
  const judged = await openVerifier()(
    { source: { files }, patch: diffOf(files, fix(node)), test: node.test },
    { noSandbox: true },
  );
  expect(judged).toMatchObject({ verdict: "INCONCLUSIVE", findings: [{ code: "TEST_FLAKY", test: "flips" }] });
});

it("lets no flaky base excuse a failure, remembered or not", async () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), "flaky-"));
  const judgeAfter = async (name: string, ...patches: Edits[]) => {
    const passesOnce = `const fs = require("fs"), runs = "${folder.path}/${name}";\nfs.appendFileSync(runs, "x");\nrequire("node:test")("flips", () => { if (fs.readFileSync(runs).length > ${patches.length}) throw new Error("no"); });\n`;
    const files = { ...green.files, "test/flips.test.js": passesOnce };
    const verifier = openVerifier({ host: { noSandbox: true } });
    let codes;
    for (const edits of patches)
      ({ codes } = await verifier({ source: { files }, patch: diffOf(files, edits), test: node.test, mustPass: [] }));
    return codes;
  };
  expect(await judgeAfter("fresh", tidy)).toEqual(["TEST_FLAKY"]);
  expect(await judgeAfter("remembered", tidy, tidy)).toEqual(["TEST_FLAKY"]);
});

it("does not run a binary patch without git, and says so", async () => {
  const patch = diffOf(node.files, { "logo.png": Uint8Array.of(0) });
  const verifier = openVerifier({ env: { PATH: "/nowhere" }, host: { noSandbox: true } });
  expect(await verifier({ source: { files: node.files }, patch, test: node.test })).toMatchObject({
    verdict: "NOT_RUN",
    findings: [{ code: "MISSING_PROGRAM", message: expect.stringContaining('"git"') }],
  });
});

describe("what a pass is worth", () => {
  const newTest = (body: string) => ({ "test/new.test.js": `require("node:test")("is new", () => { ${body} });\n` });

  it("is little when the new test passes on the base too", async () => {
    expect(await judge(green, { ...tidy, ...newTest("") })).toMatchObject({
      verdict: "PASSED",
      codes: ["NO_TEST_SHOWS_CHANGE"],
    });
  });

  it("is shown by a new test that fails on the base", async () => {
    const judged = await judge(green, {
      "calc.js": ["{ add,", "{ one: () => 1, add,"],
      ...newTest('require("../calc.js").one();'),
    });
    expect(judged).toMatchObject({
      verdict: "PASSED",
      codes: [],
      result: { changes: [{ test: "is new", change: "added" }] },
    });
  });

  it("is nothing when the only test file defines no test", async () => {
    const project = withFiles(node, { [node.tests]: 'require("node:test");\nrequire("../calc.js");\n' });
    expect(await judge(project, fix(node))).toMatchObject({ verdict: "INCONCLUSIVE", codes: ["NO_TESTS"] });
  });

  it("is nothing when a new test fails", async () => {
    expect(await judge(green, { ...tidy, ...newTest("throw 1;") })).toMatchObject({
      verdict: "FAILED",
      codes: ["NEW_TEST_FAILS"],
    });
  });

  it("is nothing when the command leaves the hidden tests out", async () => {
    const judged = await judge({ ...node, test: ["node", "--test", node.tests] }, fix(node), {
      hiddenTests: node.hidden,
    });
    expect(judged).toMatchObject({ verdict: "INCONCLUSIVE", codes: ["HIDDEN_TESTS_NOT_RUN"] });
  });
});

it("gives the receipt the patch as it was submitted, and keeps variables' values out of it", async () => {
  const patch = `Here it is:\r\n${diffOf(node.files, fix(node))}`;
  const judged = await verify({ source: { files: node.files }, patch, test: node.test, env: { TOKEN: "hush" } });
  const sha256 = Buffer.from(await crypto.subtle.digest("SHA-256", Buffer.from(patch))).toString("hex");
  expect(judged.subjects).toMatchObject([{ name: "patch", digest: { sha256 } }, { name: "base" }]);
  expect(judged.conditions).toMatchObject({
    command: node.test,
    env: { names: ["TOKEN"] },
    isolation: expect.anything(),
  });
  expect(JSON.stringify(judged.conditions)).not.toContain("hush");
  expect([...judged.artifacts.keys()]).toEqual(["patch.diff", "logs/1-base.log", "logs/2-patched.log", "tests.json"]);
  expect(judged.artifacts.get("patch.diff")).toBe(patch);
  expect(JSON.parse(judged.artifacts.get("tests.json")!).runs[0].tests[0]).toMatchObject({
    test: "calc > adds",
    status: "failed",
  });
});
