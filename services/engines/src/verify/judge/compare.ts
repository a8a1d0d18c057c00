import type { TestChange } from "@runassay/core";
import { clip, finding, type Judged } from "../findings.ts";
import { gistOf, type Outcome, type Test } from "../outcome.ts";
import { type Evidence, failuresOf, rewrittenAdvice, someTestPassed } from "./evidence.ts";
import { missingFinding, missingOnBoth, unwrittenCode } from "./missing.ts";

export interface Comparison {
  findings: Judged[];
  changes: TestChange[];
}

const about = ({ name, file, path }: Test): { test?: string; file?: string } => ({
  ...(path.length > 0 && { test: name }),
  ...(file && { file }),
});
const why = ({ message }: Test): string => (gistOf(message) ? ` (${gistOf(message)})` : "");

/** Tests that differ only in a parameter or a title that the source supplies. */
const familyOf = ({ file, path }: Test): string =>
  JSON.stringify([file, path.slice(0, -1), /^(.*?)\[/s.exec(path.at(-1) ?? "")?.[1]]);

/** Compares the trees test by test. */
export function compareTests(evidence: Evidence): Comparison {
  const { base, code, patched, named } = evidence;
  const findings: Judged[] = [];
  const changes: TestChange[] = [];
  const passes = ({ tests }: Outcome, id: string): boolean => tests.get(id)?.status === "passed";
  const newlyPassing = [...code.tests.values()].filter(({ id, status }) => status === "passed" && !passes(base, id));
  const newcomers = Map.groupBy(
    newlyPassing.filter(({ id }) => !base.tests.has(id)),
    familyOf,
  );
  const fixedNames = [
    ...new Set(newlyPassing.filter(({ id }) => base.tests.get(id)?.status === "failed").map(({ name }) => name)),
  ];
  const baseBreaks = new Set(
    failuresOf(base)
      .filter(({ whole }) => whole)
      .map(({ file, path }) => (path.length > 0 && !file ? undefined : file)),
  );
  const brokeOnBase = ({ file }: Test): boolean => baseBreaks.has(undefined) || baseBreaks.has(file);
  const patchedBreaks = failuresOf(patched).some(({ whole, id }) => whole && !base.tests.has(id));
  const resubmit = (): { mustPass?: string[] } => (named ? {} : { mustPass: fixedNames.slice(0, 100) });
  const excused = new Set<string>();

  function note(test: Test, change: TestChange["change"], now: TestChange["patched"]): void {
    const message = now === "failed" && test.message ? { message: clip(test.message.trim(), 500) } : {};
    const before = base.tests.get(test.id)?.status ?? "absent";
    changes.push({
      test: test.name,
      ...(test.file && { file: test.file }),
      base: before,
      patched: now,
      change,
      ...message,
    });
  }

  function blame(test: Test, before: Test | undefined): Judged {
    const failedBefore = before ? before.status === "failed" : brokeOnBase(test);
    if (named && failedBefore && !named.has(test.id) && !(test.whole && named.size === 0 && !someTestPassed(code))) {
      excused.add(JSON.stringify(test.path));
      return finding(
        "FAILS_AS_ON_BASE",
        "It fails with the patch, did not pass on the base, and is not in mustPass.",
        about(test),
      );
    }
    if (test.flaky || before?.flaky) {
      return finding(
        "TEST_FLAKY",
        `It passed in one run and not in another of the same tree${why(test)}. Make it steady, or leave it out of the test command.`,
        about(test),
      );
    }
    const missing = missingOnBoth(before?.message, test.message);
    if (missing) return { ...missingFinding(missing), ...about(test), ...(fixedNames.length > 0 && resubmit()) };
    if (
      patched !== code &&
      patched.tests.get(test.id)?.status !== "failed" &&
      !patchedBreaks &&
      (someTestPassed(patched) || failuresOf(patched).length === 0)
    ) {
      return finding(
        "EXPECTATION_REWRITTEN",
        `It fails as the base defines it${why(test)}, and the patch changes or removes it. ${rewrittenAdvice(evidence)}`,
        about(test),
      );
    }
    if (test.whole) {
      const same = before?.status === "failed" && gistOf(before.message) === gistOf(test.message);
      if (same && !someTestPassed(base) && !someTestPassed(code) && !unwrittenCode.test(test.message ?? "")) {
        return finding(
          "BASE_DOES_NOT_RUN",
          `The tests stop in the same way on the base${why(test)}. Fix the command or its environment.`,
          about(test),
        );
      }
      return finding(
        "BUILD_FAILED",
        `With the patch, ${test.name} does not build, load or run to its end${why(test)}. Fix that first.`,
        about(test),
      );
    }
    if (failedBefore) {
      const way = named
        ? "It is in mustPass."
        : "If the patch is not meant to fix it, resubmit with this finding's mustPass.";
      return finding("TEST_STILL_FAILS", `It fails with the patch${why(test)}, and did not pass on the base. ${way}`, {
        ...about(test),
        ...resubmit(),
      });
    }
    if (!before)
      return finding(
        "NEW_TEST_FAILS",
        `It did not run on the base, and fails with the patch${why(test)}. Fix the source or the test.`,
        about(test),
      );
    return finding(
      "TEST_BROKEN",
      `It ${before.status === "passed" ? "passes" : "is skipped"} on the base, and fails with the patch${why(test)}. Fix the source.`,
      about(test),
    );
  }

  /** Whether a test that the base ran may be absent or skipped now. */
  function mayGo(before: Test, now: Test | undefined): boolean {
    const lifted = evidence.lifted(before);
    if (lifted === "hidden" || (before.flaky && !now)) return true;
    if (named?.has(before.id) && !before.whole) return false;
    if (before.status === "skipped" || (before.status === "failed" && named && !named.has(before.id))) return true;
    if (lifted && before.status === "passed") return true;
    if (now) return false;
    if (before.whole)
      return newlyPassing.some(
        ({ file }) => !before.file || !file || file === before.file || file.startsWith(`${before.file}/`),
      );
    // Its name changed: with the file, where that is allowed, or else with a value that the source supplies.
    // The second is no excuse for a failing test, which could be swapped for an easier one.
    if (lifted) return newlyPassing.some((test) => !base.tests.has(test.id) && evidence.lifted(test));
    return before.status === "passed" && newcomers.get(familyOf(before))?.pop() !== undefined;
  }

  for (const test of code.tests.values()) {
    const before = base.tests.get(test.id);
    if (test.status === "failed" && evidence.lifted(test) !== "hidden") {
      const judged = blame(test, before);
      findings.push(judged);
      note(
        test,
        judged.code === "TEST_FLAKY"
          ? "flaky"
          : (before ? before.status === "failed" : brokeOnBase(test))
            ? "failing"
            : "broken",
        "failed",
      );
    } else if (test.status === "passed" && before?.status !== "passed") {
      note(test, before || brokeOnBase(test) ? "fixed" : "added", "passed");
    }
  }

  for (const before of base.tests.values()) {
    const now = code.tests.get(before.id);
    if (now && now.status !== "skipped" && !now.flaky) continue;
    if (now?.status === "failed" || mayGo(before, now)) continue;
    if (now?.flaky)
      findings.push(
        finding("TEST_FLAKY", "It ran in one run and not in another of the same tree. Make it steady.", about(before)),
      );
    else
      findings.push(
        finding(
          "TEST_NOT_RUN",
          `It ${now ? "is skipped" : "does not run"} with the patched source, so nothing shows that it passes. Let it run.`,
          about(before),
        ),
      );
    note(before, now?.flaky ? "flaky" : "lost", now?.status ?? "absent");
  }

  for (const test of patched.tests.values()) {
    const under = code.tests.get(test.id);
    if (test.unexpected) {
      findings.push(
        finding(
          "NEW_TEST_FAILS",
          "It passes now, but is still marked as an expected failure, which fails the suite. Remove the mark.",
          about(test),
        ),
      );
    } else if (named?.has(test.id) && test.status === "skipped" && !base.tests.has(test.id)) {
      findings.push(finding("TEST_NOT_RUN", "It is in mustPass, and is skipped. Let it run.", about(test)));
    }
    if (patched === code || evidence.lifted(test) === "hidden") continue;
    if (test.status === "passed" && under?.status !== "failed" && !passes(code, test.id) && !passes(base, test.id))
      note(test, under ? "fixed" : "added", "passed");
    if (
      test.status !== "failed" ||
      under?.status === "failed" ||
      (!test.whole && excused.has(JSON.stringify(test.path)))
    )
      continue;
    const advice = test.flaky
      ? "It passed in another run of that tree. Make it steady."
      : "Fix the source or the test.";
    const judged = finding(
      test.flaky ? "TEST_FLAKY" : test.whole ? "BUILD_FAILED" : "NEW_TEST_FAILS",
      `As the patch has it, ${test.whole ? test.name : "it"} fails${why(test)}. ${advice}`,
      about(test),
    );
    findings.push(judged);
    note(test, test.flaky ? "flaky" : "broken", "failed");
  }

  const removed =
    patched === code
      ? []
      : [...code.tests.values()].filter(
          ({ id, status, whole }) =>
            status === "passed" && !whole && (patched.tests.get(id)?.status ?? "skipped") === "skipped",
        );
  for (const test of removed) note(test, "removed", "passed");
  if (removed[0] && !patchedBreaks) {
    const message = `The patch deletes, renames or skips ${removed.length} of the base's tests. They pass with the patched source; check that the suite should lose them.`;
    findings.push(finding("TESTS_REMOVED", message, about(removed[0])));
  }
  return { findings, changes };
}
