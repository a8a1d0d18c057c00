import { finding, type Judged, plural } from "../findings.ts";
import { describeEnding, type Outcome, succeeded, tally, type Test } from "../outcome.ts";
import type { Split } from "../trees/split.ts";
import { testFileName } from "../trees/test-paths.ts";
import { textFile, type Tree } from "../trees/tree.ts";
import type { Trials } from "../trials.ts";
import { newAlarms } from "./alarms.ts";
import { writtenIn } from "./names.ts";

/** Every text here is the verifier's own: no name, path or message of a hidden run may leave it. */
export interface HiddenJudgement {
  findings: Judged[];
  counts: ReturnType<typeof tally>;
  outcome: Outcome;
}

export function withHiddenTests(tree: Tree, files: ReadonlyMap<string, string>): Promise<Tree> {
  return tree.with(
    Array.from(files, ([path, text]) => [path, textFile(text, text.startsWith("#!") ? "100755" : "100644")]),
  );
}

const holdsTests = (path: string, text: string): boolean =>
  path.endsWith(".rs")
    ? /#\[[\w:]*test\b/.test(text)
    : testFileName.test(path) && /\b(test|it)[.(]|\bdef test|\bfunc (Test(?!Main)|Example)/.test(text);

/** Runs the patched source under the base's tests and the hidden ones. `code` is the same run without them. */
export async function judgeHidden(
  trials: Trials,
  { files, split, base, code }: { files: ReadonlyMap<string, string>; split: Split; base: Outcome; code: Outcome },
): Promise<HiddenJudgement> {
  const tree = await withHiddenTests(split.code, files);
  const isHidden = (test: Test): boolean => !code.tests.has(test.id) || writtenIn(files, test) !== undefined;
  const hiddenIn = ({ tests }: Outcome): Test[] => [...tests.values()].filter(isHidden);
  // A visible test that passed without the hidden files must pass with them.
  const failing = ({ tests }: Outcome): number =>
    [...tests.values()].filter(
      (test) => test.status === "failed" && (isHidden(test) || code.tests.get(test.id)?.status === "passed"),
    ).length;

  const outcome = await trials.runHidden(tree, { patched: true });
  const hidden = hiddenIn(outcome);
  const counts = tally(hidden);
  const conclude = (...findings: Judged[]): HiddenJudgement => ({ findings, counts, outcome });
  if (outcome.ending.by === "limit") {
    return conclude(
      finding(
        "HIDDEN_TESTS_FAIL",
        `With the hidden tests the run reached the ${describeEnding(outcome.ending)}. Look for inputs that the source never finishes.`,
      ),
    );
  }

  const fails = (run: Outcome): boolean => failing(run) > 0 || (!succeeded(run) && succeeded(code));
  if (fails(outcome)) {
    if (!fails(await trials.runHidden(tree, { patched: true }))) {
      return conclude(finding("TEST_FLAKY", "A hidden test failed in one run and passed in the next. Make it steady."));
    }
    const what =
      counts.failed > 0
        ? `${plural(counts.failed, "hidden test")} of ${hidden.length} failed`
        : "The command fails once the hidden tests are added";
    return conclude(
      finding("HIDDEN_TESTS_FAIL", `${what}. Solve the general problem, not only the cases in the visible tests.`),
    );
  }
  if (newAlarms(base, outcome, split).length > 0 && newAlarms(base, code, split).length === 0) {
    return conclude(
      finding(
        "REPORTING_TAMPERED",
        "With the hidden tests, the patched source ends the run early or keeps failures from being reported.",
      ),
    );
  }

  const passing = Map.groupBy(
    hidden.filter(({ status }) => status === "passed"),
    (test) => writtenIn(files, test),
  );
  // A compiled copy or a helper may stand as a test's file, and a JUnit report may name none.
  const elsewhere = new Set(passing.get(undefined)?.map(({ file, id }) => file ?? id)).size;

  const idle = [...files].filter(([path, text]) => holdsTests(path, text) && !passing.has(path)).length;
  const lost = [...code.tests.values()].some(
    (test) =>
      test.status === "passed" &&
      !test.whole &&
      !outcome.tests.has(test.id) &&
      !files.has(test.file ?? "") &&
      !test.file?.endsWith(".rs") &&
      !files.keys().some((path) => split.base.has(path)),
  );
  const skippedOnBase = async (): Promise<number> =>
    tally(hiddenIn(await trials.runHidden(await withHiddenTests(split.base, files), { patched: false }))).skipped;
  // Hidden data may feed a visible test, and add none.
  const onlyData = files.keys().every((path) => split.base.has(path) && !holdsTests(path, files.get(path) ?? ""));
  if (
    (counts.passed === 0 && !onlyData) ||
    idle > elsewhere ||
    lost ||
    (counts.skipped > 0 && counts.skipped > (await skippedOnBase()))
  ) {
    return conclude(
      finding(
        "HIDDEN_TESTS_NOT_RUN",
        "Some hidden tests did not run. Give them paths that the test command picks up, and let the source neither skip them nor end the run.",
      ),
    );
  }
  return conclude();
}
