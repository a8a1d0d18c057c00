import { clip, type TestChange } from "@runassay/core";
import { finding, type Judged } from "../findings.ts";
import type { Test } from "../outcome.ts";
import { blameIn, blameNewTest, flakyFinding } from "./blame.ts";
import { about, breakageIn, type Evidence, failuresOf, gains, passes } from "./evidence.ts";
import { allReached } from "./unreached.ts";

export interface Comparison {
  findings: Judged[];
  changes: TestChange[];
}

/** What is to be said of one test. */
interface Remark {
  test: Test;
  change?: TestChange["change"];
  /** Its outcome with the patch, where that is not `test`'s own. */
  now?: TestChange["patched"];
  finding?: Judged;
}

/** The tests that ran with the patched source, as the base defines them. */
function* underBaseTests(evidence: Evidence): Generator<Remark> {
  const { base, code } = evidence;
  const blame = blameIn(evidence);
  const brokeOnBase = breakageIn(base);
  for (const test of code.tests.values()) {
    const before = base.tests.get(test.id);
    const failedBefore = before ? before.status === "failed" : brokeOnBase(test);
    if (test.status === "failed" && evidence.lifted(test) !== "hidden") {
      const judged = blame(test);
      yield {
        test,
        finding: judged,
        change: judged.code === "TEST_FLAKY" ? "flaky" : failedBefore ? "failing" : "broken",
      };
    } else if (test.status === "passed" && before?.status !== "passed" && !test.empty) {
      yield { test, change: before || failedBefore ? "fixed" : "added" };
    }
  }
}

/** Tests that differ only in a parameter or a title. */
const familyOf = ({ file, path }: Test): string =>
  JSON.stringify([file, path.slice(0, -1), /^(.*?)\[/s.exec(path.at(-1) ?? "")?.[1]]);

/** The base's tests that are absent or skipped with the patched source. */
function* lostTests(evidence: Evidence): Generator<Remark> {
  const { base, code, named } = evidence;
  const gained = gains(code, base);
  const unknown = gained.filter(({ id }) => !base.tests.has(id));
  const newcomers = Map.groupBy(unknown, familyOf);
  const allowedFileGained = unknown.some((test) => evidence.lifted(test));

  function mayGo(before: Test, skipped: boolean): boolean {
    const lifted = evidence.lifted(before);
    if (lifted === "hidden" || before.empty || (before.fleeting && !skipped)) return true;
    if (named?.has(before.id) && !before.whole) return false;
    const alwaysFailed = before.status === "failed" && !before.flaky && !evidence.passedOnce(before);
    if (before.status === "skipped" || (alwaysFailed && named && !named.has(before.id))) return true;
    if (lifted && before.status === "passed") return true;
    if (skipped) return false;
    if (before.unbuilt && !allReached(evidence.unreached.get(before.id) ?? new Map(), [...code.tests.values()]))
      return false;
    // A file that did not load gives way to its tests.
    if (before.whole)
      return gained.some(
        ({ file }) => !before.file || !file || file === before.file || file.startsWith(`${before.file}/`),
      );
    if (lifted) return allowedFileGained;
    // The source may supply a part of a test's name, but only the caller can tell a renamed case from a dropped one.
    return (
      before.status === "passed" &&
      evidence.mayBeRenamed(before) &&
      newcomers.get(familyOf(before))?.pop() !== undefined
    );
  }

  for (const test of base.tests.values()) {
    const after = code.tests.get(test.id);
    const ran = after && (after.status === "failed" || (after.status === "passed" && !after.flaky));
    if (ran || mayGo(test, after !== undefined)) continue;
    const now = after?.status ?? "absent";
    const advice =
      !after && test.status === "passed" && newcomers.get(familyOf(test))?.length
        ? "If the source is meant to rename it, list its file in allowTestChanges; otherwise let it run."
        : "Let it run.";
    const message = `It ${after ? "is skipped" : "does not run"} with the patched source, so nothing shows that it passes. ${advice}`;
    yield after?.flaky
      ? { test, now, change: "flaky", finding: flakyFinding(after) }
      : { test, now, change: "lost", finding: finding("TEST_NOT_RUN", message, about(test)) };
  }
}

/** The tests as the patch has them. */
function* inPatchedTree(evidence: Evidence): Generator<Remark> {
  const { base, code, patched, named } = evidence;
  // A failing test that is excused stays so when its file moves.
  const excused = new Set(
    failuresOf(code).flatMap(({ id, path, whole }) =>
      named && !named.has(id) && !whole ? [JSON.stringify(path)] : [],
    ),
  );
  for (const test of patched.tests.values()) {
    if (evidence.lifted(test) === "hidden") continue;
    const [before, under] = [base.tests.get(test.id), code.tests.get(test.id)];
    if (test.unexpected && !before?.unexpected) {
      const message =
        "It passes now, but is still marked as an expected failure, which fails the suite. Remove the mark.";
      yield { test, finding: finding("NEW_TEST_FAILS", message, about(test)) };
    }
    if (test.status === "skipped" && named?.has(test.id) && !before) {
      yield { test, finding: finding("TEST_NOT_RUN", "It is in mustPass, and is skipped. Let it run.", about(test)) };
    }
    if (under?.status === "failed") continue;
    if (test.status === "passed" && !test.empty && !passes(code, test.id) && !passes(base, test.id)) {
      yield { test, change: under ? "fixed" : "added" };
    } else if (test.status === "failed" && !excused.has(JSON.stringify(test.path))) {
      yield { test, change: test.flaky ? "flaky" : "broken", finding: blameNewTest(test) };
    }
  }
}

/** The base's tests that pass with the patched source, and that the patch takes out of the suite. */
function* removedTests({ code, patched }: Evidence): Generator<Remark> {
  const brokeInPatched = breakageIn(patched);
  const removed = gains(code, patched).filter(
    (test) => !test.whole && patched.tests.get(test.id)?.status !== "failed" && !brokeInPatched(test),
  );
  const message = `The patch deletes, renames or skips ${removed.length} of the base's tests, which pass with the patched source. Check that the suite should lose them.`;
  for (const [index, test] of removed.entries()) {
    yield { test, change: "removed", ...(index === 0 && { finding: finding("TESTS_REMOVED", message, about(test)) }) };
  }
}

/** Compares the trees test by test. */
export function compareTests(evidence: Evidence): Comparison {
  const remarks = [underBaseTests, lostTests, inPatchedTree, removedTests].flatMap((pass) => [...pass(evidence)]);
  return {
    findings: remarks.flatMap((remark) => remark.finding ?? []),
    changes: remarks.flatMap(({ test: { id, name, file, status, message }, change, now = status }) => {
      const base = evidence.base.tests.get(id)?.status ?? "absent";
      const said = now === "failed" && message ? { message: clip(message.trim(), 500) } : {};
      return change ? [{ test: name, ...(file && { file }), base, patched: now, change, ...said }] : [];
    }),
  };
}
