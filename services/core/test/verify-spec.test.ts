import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parseRunSpec, toolchainOf, verifyFindings, VerifySpec } from "../src/index.ts";

const valid = { source: { files: { "src/a.js": "" } }, patch: "--- a/x\n+++ b/x\n", test: ["npm", "test"] };
const git = (url: string, ref = "main") => ({ source: { git: { url, ref } } });

describe("a verify spec is refused, with the field and the remedy", () => {
  it.each<[object, RegExp]>([
    [{ test: [] }, /test: is empty; give/],
    [{ test: ["npm test"] }, /test: has several words.*give each word apart/],
    [{ test: ["TZ=UTC", "npm"] }, /test: starts with a variable; move it to env/],
    [{ test: ["npm", "a\0"] }, /test\[1\]: must not contain a NUL/],
    [{ patch: " \n" }, /patch: is empty/],
    [{ env: { "A B": "1" } }, /env.*A B.*must be a variable's name/],
    [{ source: { files: { a: "", "a/b": "" } } }, /files\.a: is both a file and a folder; rename/],
    [{ source: { files: { "./a": "" } } }, /must be a plain path/],
    [{ source: { files: { "../a": "" } } }, /leaves the tree/],
    [{ source: { files: { ["é".repeat(200)]: "" } } }, /longer than 255 bytes/],
    [{ hiddenTests: { "src/a.js/b": "" } }, /hiddenTests: makes "src\/a.js" both a file and a folder/],
    [{ workdir: "lib" }, /workdir: is not a folder/],
    [{ setupAfterPatch: true }, /setupAfterPatch: needs setup/],
    [git("git@example.test:a/b.git"), /url: must be an address such as/],
    [git("ext::sh -c id"), /url: must be an address such as/],
    [git("https://me:hush@example.test/a.git"), /^(?!.*hush).*url: must not hold a user name or password/],
    [git("https://example.test/a.git", "--upload-pack=x"), /ref: must be a branch/],
    [git("https://example.test/a.git", "main~1"), /ref: must be a branch/],
  ])("%j", (change, message) => {
    expect(() => parseRunSpec({ verify: { ...valid, ...change } })).toThrow(message);
  });
});

it.each<[string, object]>([
  ["node", {}],
  ["python", { test: [".venv/bin/python3.12", "-m", "unittest"] }],
  ["go", { test: ["sh", "-c", "cd api && go test ./..."] }],
  [
    "rust",
    { test: ["make", "test"], source: { files: { Makefile: "docs:\n\tpython3 docs.py\ntest:\n\tcargo test\n" } } },
  ],
  ["python", { test: ["sh", "./ci.sh"], workdir: "a", source: { files: { "a/ci.sh": "# no npm here\npytest\n" } } }],
  ["go", { test: ["make", "test"], ...git("https://example.test/a.git"), patch: "--- a/a.go\n+++ b/a.go\n" }],
  ["python", { test: ["make", "test"], setup: ["pip", "install", "."] }],
  ["java", { toolchain: "java" }],
])("infers the toolchain %s from %j", (toolchain, change) => {
  expect(toolchainOf(VerifySpec.parse({ ...valid, ...change }))).toBe(toolchain);
});

it("has every finding in the manual, under its verdict", () => {
  const manual = readFileSync(new URL("../../../docs/verdicts.md", import.meta.url), "utf8");
  const listed = manual.split(/^### /m).flatMap((section) => {
    const verdict = /^Findings that (?:lead to|leave it) `(\w+)`/.exec(section)?.[1];
    return verdict ? Array.from(section.matchAll(/^\| `([A-Z_]+)` \|/gm), ([, code]) => [code, verdict]) : [];
  });
  expect(Object.fromEntries(listed)).toEqual(verifyFindings);
});
