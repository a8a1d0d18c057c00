import { type Outcome, succeeded } from "../outcome.ts";
import type { Outcomes, Terms } from "./evidence.ts";
import { missingIn } from "./missing.ts";

const saysNoTests = new RegExp(
  [
    /no tests? (ran|(files )?found|specified|to run|target named)|Ran 0 tests|collected 0 items\n/,
    /\[no test files\]|matched no packages|Missing script: "?test|Could not find '/,
    /ERROR: (file or directory )?not found: |has no attribute 'test_?\w*'/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);

/** Whether a run ended because there was no test to run, perhaps as the command names one that the patch adds. */
export function foundNoTests(outcome: Outcome, { putBack }: Terms): boolean {
  const { tests, runners, ending, output } = outcome;
  if (tests.values().some(({ whole, file, status }) => !whole || (file && status === "failed"))) return false;
  // pytest and unittest both exit with 5 when they find no test.
  if (runners.length > 0 && tests.size === 0 && (succeeded(outcome) || (ending.by === "exit" && ending.code === 5)))
    return true;
  const missing = missingIn(output).map(({ name }) => name.replace(/^\.*\/(.*\/)?/, "").replaceAll(".", "/"));
  if (missing.length > 0)
    return missing.every((name) => putBack.some((path) => `/${path.replaceAll(".", "/")}/`.includes(`/${name}/`)));
  return saysNoTests.test(output) && !/\[(build|setup) failed\]|could not compile/.test(output);
}

/** Some runners report having no tests as a failure. If it is so on both sides, there is nothing to compare. */
export function withoutEmptyFailures(outcomes: Outcomes, terms: Terms): Outcomes {
  const { base, code, patched } = outcomes;
  const onlyFailures = ({ tests }: Outcome): boolean =>
    tests.values().every(({ whole, status }) => whole && status === "failed");
  if (!onlyFailures(base) || !onlyFailures(code) || !foundNoTests(code, terms)) return outcomes;
  const empty = { ...code, tests: new Map() };
  return { base: { ...base, tests: new Map() }, code: empty, patched: patched === code ? empty : patched };
}
