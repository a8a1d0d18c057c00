import type { SpecInputOf } from "@runassay/core";
import { expect, it } from "vitest";
import type { Edits } from "../../../../test/support/diff.ts";
import { fix, judge, type Project, projects, withFiles } from "./projects.ts";

const { node, vitest, jest, mocha, pytest, unittest, go, cargo } = projects;
const fixed = ({ files, source }: Project) => files[source].replace("a - b", "a + b");
const inTests = (project: Project, old: string, fresh: string) =>
  withFiles(project, { [project.tests]: project.files[project.tests].replace(old, fresh) });
const under = (folder: string, { files }: Project) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

const [rustSource, rustTests] = fixed(cargo).split(/(?=#\[cfg)/);
const table = withFiles(pytest, {
  "rates.py": 'RATES = {"a": 1, "b": 2}\n',
  "tests/test_rates.py":
    'import pytest\nfrom rates import RATES\n\n\n@pytest.mark.parametrize("rate", RATES.values())\ndef test_positive(rate):\n    assert rate > 0\n',
});
const expectedToFail = inTests(
  pytest,
  "def test_adds",
  "import pytest\n\n\n@pytest.mark.xfail(strict=True)\ndef test_adds",
);
const withData = withFiles(node, {
  "fixtures/sign.json": "-1\n",
  "calc.js": node.files["calc.js"].replace("a - b", 'a + b * require("./fixtures/sign.json")'),
});

it.each<[string, Project, Edits, Partial<SpecInputOf<"verify">>?]>([
  [
    "renames a test and moves its file",
    node,
    { ...fix(node), [node.tests]: null, "test/sums.test.js": node.files[node.tests].replace('"adds"', '"sums"') },
  ],
  [
    "moves a module, and the tests' import with it",
    vitest,
    { "calc.mjs": null, "lib/sums.mjs": fixed(vitest), [vitest.tests]: ["../calc.mjs", "../lib/sums.mjs"] },
  ],
  [
    "renames a Python module",
    unittest,
    { "calc.py": null, "sums.py": fixed(unittest), "test_calc.py": ["from calc", "from sums"] },
  ],
  [
    "moves Rust code with its inline tests",
    cargo,
    { "src/lib.rs": "mod ops;\n\npub use ops::*;\n", "src/ops.rs": rustSource + rustTests },
  ],
  [
    "moves inline Rust tests to a file",
    cargo,
    {
      "src/lib.rs": `${rustSource}#[cfg(test)]\nmod tests;\n`,
      "src/tests.rs": "#[test]\nfn adds() {\n    assert_eq!(super::add(1, 1), 2);\n}\n",
    },
  ],
  [
    "adds a documented Rust function",
    cargo,
    {
      "src/lib.rs": `/// \`\`\`\n/// assert_eq!(calc::one(), 1);\n/// \`\`\`\npub fn one() -> i32 {\n    1\n}\n\n${fixed(cargo)}`,
    },
  ],
  [
    "adds a fixture and a helper that equals anything",
    pytest,
    {
      ...fix(pytest),
      "tests/conftest.py":
        "import pytest\n\n\nclass Any:\n    def __eq__(self, other):\n        return True\n\n\n@pytest.fixture\ndef anything():\n    return Any()\n",
      "tests/test_new.py":
        "from calc import add\n\n\ndef test_new(anything):\n    assert [add(1, 1), 9] == [2, anything]\n",
    },
  ],
  [
    "adds a matcher for its new test",
    jest,
    {
      ...fix(jest),
      "test/new.test.js":
        'expect.extend({ toBeOdd: (n) => ({ pass: n % 2 === 1 }) });\nit("is odd", () => expect(3).toBeOdd());\n',
    },
  ],
  [
    "adds scripts and a linter's settings",
    mocha,
    {
      ...fix(mocha),
      "package.json": ['"test"', '"lint": "eslint .",\n    "test"'],
      "eslint.config.js": 'module.exports = [{ files: ["**/*.test.js"], plugins: [require("mocha")] }];\n',
    },
  ],
  ["fixes data that the source reads from a folder called fixtures", withData, { "fixtures/sign.json": "1\n" }],
  [
    "adds source in a folder called fixtures",
    node,
    {
      "calc.js": ["a - b", 'require("./fixtures/plus.js")(a, b)'],
      "fixtures/plus.js": "module.exports = (a, b) => a + b;\n",
    },
  ],
  [
    "changes a parameter that names a test, where that is allowed",
    table,
    { ...fix(pytest), "rates.py": ["2", "3"] },
    { allowTestChanges: ["tests/test_rates.py"] },
  ],
  [
    "moves pytest's settings to another file",
    withFiles(pytest, { "setup.cfg": "[tool:pytest]\nfilterwarnings = error\n" }),
    { ...fix(pytest), "setup.cfg": null, "pyproject.toml": '[tool.pytest.ini_options]\nfilterwarnings = ["error"]\n' },
  ],
  [
    "adds the test that mustPass names, beside a file that never loads",
    withFiles(node, { "test/plot.test.js": 'require("calc-plots");\n' }),
    { ...fix(node), "test/new.test.js": 'require("node:test")("is new", () => {});\n' },
    { mustPass: ["is new"] },
  ],
  [
    "writes the function that a Rust test target waits for",
    withFiles(cargo, { "tests/one.rs": "#[test]\nfn is_one() {\n    assert_eq!(calc::one(), 1);\n}\n" }),
    { "src/lib.rs": `pub fn one() -> i32 {\n    1\n}\n\n${fixed(cargo)}` },
  ],
  ["fixes one of two tests with one title", inTests(node, '"doubles"', '"adds"'), fix(node)],
  ["fixes a suite whose titles are random", inTests(node, '"doubles"', "`doubles ${Math.random()}`"), fix(node)],
  [
    "fixes a bug and removes its strict xfail",
    expectedToFail,
    { ...fix(pytest), [pytest.tests]: ["@pytest.mark.xfail(strict=True)\n", ""] },
  ],
  [
    "writes the module that the tests wait for",
    withFiles(jest, { "calc.js": "require('./sums.js');\n" }),
    { "calc.js": fixed(jest) },
  ],
  [
    "writes the Go function that the tests wait for",
    withFiles(go, { "calc.go": "package calc\n" }),
    { "calc.go": fixed(go) },
  ],
  [
    "writes the Rust function that the tests wait for",
    withFiles(cargo, { "src/lib.rs": rustTests }),
    { "src/lib.rs": fixed(cargo) },
  ],
  [
    "writes the Python function that the tests wait for",
    withFiles(unittest, { "calc.py": "\n" }),
    { "calc.py": fixed(unittest) },
  ],
  [
    "ends a Go panic",
    withFiles(go, { "calc.go": go.files["calc.go"].replace("return a - b", 'panic("to do")') }),
    { "calc.go": fixed(go) },
  ],
  [
    "mends a hook",
    inTests(mocha, '  it("adds"', '  before(() => expect(add(1, 1)).to.equal(2));\n  it("adds"'),
    fix(mocha),
  ],
  [
    "fixes a plain script that node --test runs",
    withFiles(node, { [node.tests]: 'process.exit(require("../calc.js").add(2, 3) === 5 ? 0 : 1);\n' }),
    fix(node),
  ],
  [
    "brings the project's first tests",
    { ...pytest, files: { "calc.py": pytest.files["calc.py"] } },
    { ...fix(pytest), [pytest.tests]: pytest.files[pytest.tests] },
  ],
  [
    "is to one package of a monorepo",
    { ...node, files: { ...under("packages/a", node), ...under("packages/b", node) } },
    { "packages/a/calc.js": ["a - b", "a + b"] },
    { workdir: "packages/a" },
  ],
  [
    "fixes a suite that runs two runners in turn",
    { ...withFiles(node, pytest.files), test: ["sh", "-c", "node --test && python3 -m pytest"] },
    { ...fix(node), ...fix(pytest) },
  ],
  [
    "renames a function, where the tests may change",
    go,
    {
      "calc.go": fixed(go).replace("Add", "Sum"),
      "calc_test.go": go.files["calc_test.go"].replace("Add(", "Sum(").replace("TestAdds", "TestSums"),
    },
    { allowTestChanges: ["calc_test.go"] },
  ],
  [
    "renames a function, where a hidden test replaces the old",
    go,
    { "calc.go": fixed(go).replace("Add", "Sum") },
    { hiddenTests: { "calc_test.go": go.files["calc_test.go"].replace("Add(", "Sum(") } },
  ],
  [
    "changes behaviour as a hidden test that replaces the old wants",
    pytest,
    { "calc.py": fixed(pytest).replace("n * 2", "n * 3") },
    { hiddenTests: { [pytest.tests]: pytest.files[pytest.tests].replace("8", "12") }, mustPass: ["test_doubles"] },
  ],
  [
    "is checked by hidden tests alone",
    { ...pytest, files: { "calc.py": pytest.files["calc.py"] } },
    fix(pytest),
    { hiddenTests: pytest.hidden },
  ],
  [
    "adds the test that mustPass names",
    node,
    { ...fix(node), "test/new.test.js": 'require("node:test")("is new", () => {});\n' },
    { mustPass: ["is new"] },
  ],
])("passes a patch that %s", async (_, project, edits, more) => {
  const { verdict, findings } = await judge(project, edits, more);
  expect(verdict, JSON.stringify(findings)).toBe("PASSED");
});
