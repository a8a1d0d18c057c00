import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fuzz, mutated, soup } from "../../../../test/support/fuzz.ts";
import { missingIn } from "../../src/verify/judge/missing.ts";
import { resolveNames } from "../../src/verify/judge/names.ts";
import { gistOf } from "../../src/verify/outcome.ts";
import { outcomeOf } from "./reports.ts";

interface Case {
  name: string;
  status: "passed" | "failed" | "skipped";
  message: string;
}

const names = fc.oneof(
  fc.constantFrom("constructor", "__proto__", "ok", "failed", "PASS", "test"),
  soup(["a", "b", "_", "é", "0"], 4).map((name) => `t${name}`),
);
/** What a test prints may look like the report itself. */
const said = soup(
  ["ok ta", "--- PASS: ta (0s)", "PASS", "exit 0", "<testcase name='ta'/>", "]]>", "&", '"', "\n", " ", "}"],
  6,
);
const suites = fc.uniqueArray(
  fc.record({ name: names, status: fc.constantFrom("passed", "failed", "skipped"), message: said }),
  {
    selector: ({ name }) => name,
    minLength: 1,
  },
);

const escaped = (text: string) => text.replaceAll(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const lines = (cases: Case[], write: (each: Case) => string[]) => `${cases.flatMap(write).join("\n")}\n`;

/** Each writes the files that its hook would. The outcomes are in the last. */
const writers: Record<string, (cases: Case[]) => Record<string, string>> = {
  hooks: (cases) => ({
    "1.node.report": lines(cases, ({ name, status, message }) =>
      ["running", status].map((state) => JSON.stringify({ file: "/tree/a.js", path: [name], status: state, message })),
    ),
  }),
  go: (cases) => ({
    "1.go.report": `package /tree\n${lines(cases, ({ name, status, message }) => [
      `\x16=== RUN   ${name}`,
      ...message.split("\n").map((line) => `\t${line}`),
      `\x16--- ${status.slice(0, 4).toUpperCase()}: ${name} (0.00s)`,
    ])}\x16FAIL\nexit 1\n`,
  }),
  cargo: (cases) => ({
    "1.cargo.report": `crate /tree/src/lib.rs\n${lines(cases, ({ name }) => [`${name}: test`])}`,
    "1.cargo-log": lines(cases, ({ name, status, message }) => {
      const reason = message.replaceAll("\n", " ");
      return [
        `${{ passed: "ok", failed: reason ? `failed: ${reason}` : "failed", skipped: "ignored" }[status]} ${name}`,
      ];
    }),
  }),
  junit: (cases) => ({
    "1.junit.report": `<?xml version="1.0"?>\n<testsuites><testsuite>${lines(cases, ({ name, status, message }) => [
      `<testcase name="${name}">`,
      {
        passed: `<system-out>${escaped(message)}</system-out>`,
        failed: `<failure message="${escaped(message)}"/>`,
        skipped: "<skipped/>",
      }[status],
      "</testcase>",
    ])}</testsuite></testsuites>`,
  }),
};

const output = soup(
  [
    'error: could not compile `a` (test "a")',
    "error[E0425]: x",
    " --> src/a.rs:1:1",
    "FAIL\ta/( [build failed]",
    "# a/(",
    "---- ta stdout ----",
    "No module named 'a'",
    "E  Error: ",
    "\n",
    "\n",
    "\x1B[31m",
    "\uD83D",
  ],
  12,
);

describe.each(Object.entries(writers))("a report of %s", (_, write) => {
  const withLast = (files: Record<string, string>, text: string) => ({ ...files, [Object.keys(files).at(-1)!]: text });
  const last = (files: Record<string, string>) => Object.values(files).at(-1)!;

  it("gives each test's outcome, whatever the tests print", () =>
    fuzz(
      100,
      fc.property(suites, (cases) => {
        const tests = [...outcomeOf(write(cases)).tests.values()];
        expect(tests.map(({ path, status }) => [path, status])).toEqual(
          cases.map(({ name, status }) => [[name], status]),
        );
        const meant = resolveNames(
          tests.map(({ name }) => name),
          tests,
        );
        expect(tests.filter(({ name, id }) => !meant.get(name)?.has(id))).toEqual([]);
      }),
    ));

  it("shows no pass of a test that did not pass, wherever it breaks off", () =>
    fuzz(
      300,
      fc.property(suites, fc.noBias(fc.nat()), (cases, place) => {
        const files = write(cases);
        const { tests } = outcomeOf(withLast(files, last(files).slice(0, place % last(files).length)));
        const passed = [...tests.values()].filter(({ status }) => status === "passed").map(({ path }) => path[0]);
        expect(cases.filter(({ status }) => status === "passed").map(({ name }) => name)).toEqual(
          expect.arrayContaining(passed),
        );
      }),
    ));

  it("is read into text that can be stored, however it is damaged", () =>
    fuzz(
      300,
      fc.property(
        suites
          .map(write)
          .chain((files) =>
            mutated(fc.constant(last(files)), ["&#0;", "&#xD800;", "\\ud800", "<!DOCTYPE a [", "<![CDATA["]).map(
              (text) => withLast(files, text),
            ),
          ),
        output,
        (files, printed) => {
          for (const { name, status, message } of outcomeOf(files, printed).tests.values()) {
            expect(["passed", "failed", "skipped"]).toContain(status);
            const shown = [name, gistOf(message), ...missingIn(message).map((missing) => missing.name)];
            expect(shown.filter((text) => !text.isWellFormed() || text.length > 1024)).toEqual([]);
          }
        },
      ),
    ));
});
