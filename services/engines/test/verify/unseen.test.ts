// Tests and modules that a run says nothing of, because something before them does not build or load.
import { describe, expect, it } from "vitest";
import type { Edits, Files } from "../../../../test/support/diff.ts";
import { fix, judge, projects, withFiles } from "./projects.ts";

const { node, pytest, cargo } = projects;

describe("a Rust test that Cargo never names, as it stops at an earlier error", () => {
  const broken = '#[test]\nfn slugs() {\n    assert_eq!(slug("A"), "a");\n}\n';
  const library = cargo.files["src/lib.rs"];
  const unparsed = library.replace("a - b", "a + ) b");
  const repair: Edits = { "src/lib.rs": ["a + ) b", "a + b"] };
  const gated = `${cargo.files["Cargo.toml"]}\n[features]\ndefault = ["slugs"]\nslugs = []\n`;

  it.each<[string, Files, Edits]>([
    [
      "its module",
      { "src/lib.rs": `${unparsed}\nmod slug;\n`, "src/slug.rs": broken },
      { "src/lib.rs": library.replace("a - b", "a + b") },
    ],
    [
      "its feature",
      { "src/lib.rs": unparsed, "Cargo.toml": gated, "tests/slug.rs": `#![cfg(feature = "slugs")]\n${broken}` },
      { ...repair, "Cargo.toml": ['["slugs"]', "[]"] },
    ],
  ])("is missed when the patch drops %s", async (_, files, edits) => {
    expect(await judge(withFiles(cargo, files), edits)).toMatchObject({
      verdict: "INCONCLUSIVE",
      codes: ["TEST_NOT_RUN"],
    });
  });

  it("is not missed when only the command leaves it out", async () => {
    const project = withFiles(cargo, { "src/lib.rs": unparsed, "tests/slug.rs": broken });
    const edits: Edits = { ...repair, "Cargo.toml": ["0.1.0", "0.1.1"] };
    expect(await judge({ ...project, test: ["cargo", "test", "--lib"] }, edits)).toMatchObject({ verdict: "PASSED" });
  });
});

describe("a top-level Python module that is missing on both sides", () => {
  const test = (head = "") => ({
    "tests/test_slug.py": `${head}import slug\n\n\ndef test_slug():\n    assert slug.of("A")\n`,
  });

  it.each<[string, string, Files, Edits?]>([
    ["FAILED", "a test file is named after it, and tests nothing else", test()],
    [
      "FAILED",
      "it has the project's name",
      { "pyproject.toml": '[project]\nname = "Slug"\n', "tests/test_a.py": "import slug\n" },
    ],
    ["NOT_RUN", "the project depends on it", { ...test(), "requirements-dev.txt": "python-slug>=1\n" }],
    ["NOT_RUN", "the base has it, and nothing installs it", { ...test(), "src/slug.py": "" }],
    ["INCONCLUSIVE", "the test file of its name tests other source too", test("import calc\n")],
    ["INCONCLUSIVE", "the patch writes it where Python does not look", test(), { "src/slug.py": "of = str\n" }],
  ])("leads to %s if %s", async (verdict, _, files, edits) => {
    expect(await judge(withFiles(pytest, files), { ...fix(pytest), ...edits })).toMatchObject({ verdict });
  });
});

describe("a name in mustPass that only a new test has, while an old file does not load", () => {
  const head = 'require("../calc.js").round(1.5);\nconst test = require("node:test");\n';
  const standIn = { "test/new.test.js": 'require("node:test")("rounds 1.5", () => {});\n' };
  const computed = { "test/old.test.js": `${head}for (const n of [1.5]) test(\`rounds \${n}\`, () => {});\n` };
  const verdictWith = async (files: Files, name = "rounds 1.5") =>
    (await judge(withFiles(node, files), standIn, { mustPass: [name] })).verdict;

  it("decides nothing if that file builds its titles", async () => {
    expect(await verdictWith(computed)).toBe("INCONCLUSIVE");
  });

  it("decides nothing if that file's helper has the title", async () => {
    const suite = 'module.exports = () => require("node:test")("rounds 1.5", () => {});\n';
    const files = { "test/old.test.js": `${head}require("./suite.js")();\n`, "test/suite.js": suite };
    expect(await verdictWith(files)).toBe("INCONCLUSIVE");
  });

  it("is met if it names the new file too", async () => {
    expect(await verdictWith(computed, "test/new.test.js > rounds 1.5")).toBe("PASSED");
  });

  it("is met if that file's titles are all others", async () => {
    expect(await verdictWith({ "test/old.test.js": `${head}test("floors", () => {});\n` })).toBe("PASSED");
  });
});
