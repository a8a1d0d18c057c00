/** A HumanEvalPack problem as a small project with tests, by its language. */
export const projects = {
  javascript: ({ declaration, test }) => {
    const names = Array.from<string[], string>(
      declaration.matchAll(/^(?:const|function) (\w+)/gm),
      ([, name]) => name,
    ).join(", ");
    return {
      command: ["node", "--test"],
      path: "solution.js",
      source: (body: string) => `${declaration}${body}\nmodule.exports = { ${names} };\n`,
      // The set's tests call console.assert, which only prints.
      tests: {
        "solution.test.js": `const { ${names} } = require("./solution.js");\nconst console = { assert: (holds) => require("node:assert").ok(holds, "wrong") };\nrequire("node:test")("solves it", () => {\n${test}\n});\n`,
      },
    };
  },
  python: ({ declaration, test }) => ({
    command: ["python3", "-m", "pytest", "-q"],
    path: "solution.py",
    source: (body: string) => declaration + body,
    tests: {
      "test_solution.py": `from solution import *\n${test.replace(/^check\(.*/m, "def test_solves_it():\n    $&")}\n`,
    },
  }),
};
