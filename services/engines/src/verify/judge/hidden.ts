import { plural } from "@runassay/core";
import { finding, type Judged } from "../findings.ts";
import { describeEnding, type Outcome, succeeded, tally, type Test } from "../outcome.ts";
import type { Split } from "../trees/split.ts";
import { testFileName } from "../trees/test-paths.ts";
import { textFile, type Tree } from "../trees/tree.ts";
import type { Trials } from "../trials.ts";
import { newAlarms } from "./alarms.ts";
import { failuresOf, gains, type Outcomes, passes } from "./evidence.ts";
import { writtenIn } from "./names.ts";

type Files = ReadonlyMap<string, string>;

/** The findings are in the verifier's own words: no name, path or message of a hidden run may leave it. */
export interface HiddenJudgement {
  files: Files;
  findings: Judged[];
  counts: ReturnType<typeof tally>;
  outcome: Outcome;
}

export function withHiddenTests(tree: Tree, files: Files): Promise<Tree> {
  return tree.with(
    Array.from(files, ([path, text]) => [path, textFile(text, text.startsWith("#!") ? "100755" : "100644")]),
  );
}

function holdsTests([path, text]: [string, string]): boolean {
  if (path.endsWith(".rs")) return /#\[[\w:]*test\b/.test(text);
  return testFileName.test(path) && /\b(test|it)[.(]|\bdef test|\bfunc (Test(?!Main)|Example)/.test(text);
}

/** Whether some hidden file of tests has none that passed. */
function someFileIsIdle(files: Files, hidden: Test[]): boolean {
  const passing = Map.groupBy(
    hidden.filter(({ status, empty }) => status === "passed" && !empty),
    (test) => writtenIn(files, test),
  );
  // A compiled copy or a helper may stand as a test's file, and a JUnit report may name none.
  const elsewhere = new Set(passing.get(undefined)?.map(({ file, id }) => file ?? id)).size;
  return [...files].filter((file) => holdsTests(file) && !passing.has(file[0])).length > elsewhere;
}

/** Runs the patched source under the base's tests and the hidden ones. `code` is the same run without them. */
export async function judgeHidden(
  trials: Trials,
  { files, split, base, code }: { files: Files; split: Split; base: Outcome; code: Outcome },
): Promise<HiddenJudgement> {
  const isHidden = (test: Test): boolean => !code.tests.has(test.id) || writtenIn(files, test) !== undefined;
  const hiddenIn = ({ tests }: Outcome): Test[] => [...tests.values()].filter(isHidden);
  // A visible test that passed without the hidden files must pass with them.
  const fails = (run: Outcome): boolean =>
    failuresOf(run).some((test) => isHidden(test) || passes(code, test.id)) || (!succeeded(run) && succeeded(code));

  const tree = await withHiddenTests(split.code, files);
  const outcome = await trials.runHidden(tree, { patched: true });
  const hidden = hiddenIn(outcome);
  const counts = tally(hidden);
  const conclude = (...findings: Judged[]): HiddenJudgement => ({ files, findings, counts, outcome });

  if (outcome.ending.by === "limit") {
    return conclude(
      finding(
        "HIDDEN_TESTS_FAIL",
        `With the hidden tests the run reached the ${describeEnding(outcome.ending)}. Look for inputs that the source never finishes.`,
      ),
    );
  }
  if (fails(outcome)) {
    if (!fails(await trials.runHidden(tree, { patched: true }))) {
      return conclude(finding("TEST_FLAKY", "A hidden test failed in one run and passed in the next. Make it steady."));
    }
    const what =
      counts.failed > 0
        ? `${counts.failed} of ${plural(hidden.length, "hidden test")} failed`
        : "The command fails once the hidden tests are added";
    return conclude(
      finding("HIDDEN_TESTS_FAIL", `${what}. Solve the general problem, not only the cases in the visible tests.`),
    );
  }
  // Hidden tests may write to their own data.
  const alarms = (run: Outcome): number =>
    newAlarms(base, [run], split).filter(({ check }) => !files.keys().some((path) => check.endsWith(path))).length;
  if (alarms(outcome) > alarms(code)) {
    return conclude(
      finding(
        "REPORTING_TAMPERED",
        "With the hidden tests, the patched source ends the run early or keeps failures from being reported.",
      ),
    );
  }

  const replaced = [...files].filter(([path]) => split.base.has(path));
  // Hidden data may feed a visible test, and add none.
  const onlyData = replaced.length === files.size && !replaced.some(holdsTests);
  const lostVisible = replaced.length === 0 && gains(code, outcome).length > gains(outcome, code).length;
  const skippedOnBase = async (): Promise<number> =>
    tally(hiddenIn(await trials.runHidden(await withHiddenTests(split.base, files), { patched: false }))).skipped;
  if (
    (counts.passed === 0 && !onlyData) ||
    someFileIsIdle(files, hidden) ||
    lostVisible ||
    (counts.skipped > 0 && counts.skipped > (await skippedOnBase()))
  ) {
    const message =
      "Some hidden tests did not run. Give them paths that the test command picks up, and let the source neither skip them nor end the run.";
    return conclude(finding("HIDDEN_TESTS_NOT_RUN", message));
  }
  return conclude();
}

/**
 * Hidden files that replace the base's may be all that compiles with the patch. If they pass, the visible
 * tests count as they ran beside them. Only statuses are taken from that run.
 */
export function supersededBy({ findings, outcome }: HiddenJudgement, outcomes: Outcomes): Outcomes {
  const { base, code, patched } = outcomes;
  if (findings.length > 0 || failuresOf(code).every(({ id }) => outcome.tests.get(id)?.status === "failed"))
    return outcomes;
  const tests = new Map<string, Test>();
  for (const { message: _, flaky: __, ...test } of [...base.tests.values(), ...code.tests.values()]) {
    const status = outcome.tests.get(test.id)?.status;
    if (status) tests.set(test.id, { ...test, status });
  }
  const beside = { ...code, ending: outcome.ending, tests, output: "" };
  return { base, code: beside, patched: patched === code ? beside : patched };
}
