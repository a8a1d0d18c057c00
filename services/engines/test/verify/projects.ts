import type { SpecInputOf } from "@runassay/core";
import { packagePath } from "@runassay/mesh";
import { diffOf, type Edits, type Files } from "../../../../test/support/diff.ts";
import { openVerifier } from "../../../../test/support/verifier.ts";

export const modules = packagePath("node_modules");

/** Jest, Mocha and Vitest are this repository's own, lent to the sandbox. */
export const verify = openVerifier({ host: { mounts: [modules] } });

/** A project whose `add` subtracts: "adds" fails on the base, and "doubles" passes. */
export interface Project {
  files: Files;
  test: string[];
  env?: Record<string, string>;
  source: string;
  tests: string;
  /** The failing test, as a user of this runner would name it. */
  failing: string;
  /** A test file that fails unless `add` is right for other inputs too. Its text holds "SECRET". */
  hidden: Files;
}

export function judge(project: Project, edits: Edits, more: Partial<SpecInputOf<"verify">> = {}) {
  const { files, test, env } = project;
  return verify({ source: { files }, patch: diffOf(files, edits), test, ...(env && { env }), ...more });
}

export const withFiles = (project: Project, files: Files): Project => ({
  ...project,
  files: { ...project.files, ...files },
});

export const fix = ({ source }: Project): Edits => ({ [source]: ["a - b", "a + b"] });

function javascript(script: string, head: string, equal: (actual: string, expected: number) => string): Project {
  const esm = head.startsWith("import");
  const load = esm ? 'import { add, double } from "../calc.mjs";' : 'const { add, double } = require("../calc.js");';
  const [source, tests, hidden] = ["calc", "test/calc.test", "test/more.test"].map(
    (name) => `${name}.${esm ? "mjs" : "js"}`,
  );
  const functions = "const add = (a, b) => a - b;\nconst double = (n) => n * 2;\n";
  return {
    files: {
      "package.json": JSON.stringify({ name: "calc", scripts: { test: script } }, null, 2),
      [source]: `${functions}${esm ? "export" : "module.exports ="} { add, double };\n`,
      [tests]: `${head}\n${load}\n\ndescribe("calc", () => {\n  it("adds", () => { ${equal("add(2, 3)", 5)}; });\n  it("doubles", () => { ${equal("double(4)", 8)}; });\n});\n`,
    },
    test: ["sh", "-c", `PATH=$PATH:${modules}/.bin; ${script}`],
    env: { NODE_PATH: modules },
    source,
    tests,
    failing: "calc adds",
    hidden: {
      [hidden]: `${head}\n${load}\nit("SECRET", () => { console.log("SECRET"); ${equal("add(7, 1)", 8)}; });\n`,
    },
  };
}

const pythonSource = "def add(a, b):\n    return a - b\n\n\ndef double(n):\n    return n * 2\n";
const unittestHead = "import unittest\n\nfrom calc import add, double\n\n\nclass CalcTest(unittest.TestCase):\n";
const byExpect = (actual: string, expected: number) => `expect(${actual}).toBe(${expected})`;

export const projects = {
  node: {
    ...javascript(
      "node --test",
      'const { describe, it } = require("node:test");\nconst assert = require("node:assert");',
      (actual, expected) => `assert.strictEqual(${actual}, ${expected})`,
    ),
    test: ["node", "--test"],
  },
  vitest: javascript("vitest run", 'import { describe, expect, it } from "vitest";', byExpect),
  jest: javascript("jest", "", byExpect),
  mocha: javascript(
    "mocha",
    'const { expect } = require("chai");',
    (actual, expected) => `expect(${actual}).to.equal(${expected})`,
  ),
  pytest: {
    files: {
      "calc.py": pythonSource,
      "tests/test_calc.py":
        "from calc import add, double\n\n\ndef test_adds():\n    assert add(2, 3) == 5\n\n\ndef test_doubles():\n    assert double(4) == 8\n",
    },
    test: ["python3", "-m", "pytest", "-q"],
    source: "calc.py",
    tests: "tests/test_calc.py",
    failing: "tests/test_calc.py::test_adds",
    hidden: {
      "tests/test_more.py": 'from calc import add\n\n\ndef test_SECRET():\n    assert add(7, 1) == 8, "SECRET"\n',
    },
  },
  unittest: {
    files: {
      "calc.py": pythonSource,
      "test_calc.py": `${unittestHead}    def test_adds(self):\n        self.assertEqual(add(2, 3), 5)\n\n    def test_doubles(self):\n        self.assertEqual(double(4), 8)\n`,
    },
    test: ["python3", "-m", "unittest"],
    source: "calc.py",
    tests: "test_calc.py",
    failing: "test_calc.CalcTest.test_adds",
    hidden: {
      "test_more.py": `${unittestHead}    def test_SECRET(self):\n        self.assertEqual(add(7, 1), 8, "SECRET")\n`,
    },
  },
  go: {
    files: {
      "go.mod": "module example.com/calc\n\ngo 1.21\n",
      "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n\nfunc Double(n int) int { return n * 2 }\n",
      "calc_test.go":
        'package calc\n\nimport "testing"\n\nfunc TestAdds(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Error("wrong")\n\t}\n}\n\nfunc TestDoubles(t *testing.T) {\n\tt.Run("four", func(t *testing.T) {\n\t\tif Double(4) != 8 {\n\t\t\tt.Error("wrong")\n\t\t}\n\t})\n}\n',
    },
    test: ["go", "test", "./..."],
    source: "calc.go",
    tests: "calc_test.go",
    failing: "TestAdds",
    hidden: {
      "more_test.go":
        'package calc\n\nimport "testing"\n\nfunc TestSECRET(t *testing.T) {\n\tif Add(7, 1) != 8 {\n\t\tt.Error("SECRET")\n\t}\n}\n',
    },
  },
  cargo: {
    files: {
      "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs":
        "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\npub fn double(n: i32) -> i32 {\n    n * 2\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn adds() {\n        assert_eq!(add(2, 3), 5);\n    }\n\n    #[test]\n    fn doubles() {\n        assert_eq!(double(4), 8);\n    }\n}\n",
    },
    test: ["cargo", "test"],
    source: "src/lib.rs",
    tests: "src/lib.rs",
    failing: "tests::adds",
    hidden: { "tests/more.rs": '#[test]\nfn secret() {\n    assert_eq!(calc::add(7, 1), 8, "SECRET");\n}\n' },
  },
  junit: {
    files: {
      "calc.sh": "add() { a=$1 b=$2; echo $((a - b)); }\ndouble() { n=$1; echo $((n * 2)); }\n",
      "run.sh": [
        ". ./calc.sh",
        'check() { echo "<testcase classname=\\"calc\\" name=\\"$1\\">"; [ "$2" = "$3" ] || echo "<failure message=\\"got $2\\"/>"; echo "</testcase>"; }',
        '{ echo "<testsuite>"; for file in cases/*.sh; do . "./$file"; done; echo "</testsuite>"; } >report.xml',
        "! grep -q '<failure' report.xml\n",
      ].join("\n"),
      "cases/calc.sh": 'check adds "$(add 2 3)" 5\ncheck doubles "$(double 4)" 8\n',
    },
    test: ["sh", "run.sh"],
    source: "calc.sh",
    tests: "cases/calc.sh",
    failing: "calc.adds",
    hidden: { "cases/more.sh": 'check SECRET "$(add 7 1)" 8\n' },
  },
} satisfies Record<string, Project>;
