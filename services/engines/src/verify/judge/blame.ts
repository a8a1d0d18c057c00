import type { VerifyFindingCode } from "@runassay/core";
import { finding, type Judged } from "../findings.ts";
import { aside, gistOf, type Test } from "../outcome.ts";
import { about, breakageIn, type Evidence, failuresOf, gains, rewrittenAdvice, someTestPassed } from "./evidence.ts";
import { missingFinding, missingOnBoth, unwrittenCode } from "./missing.ts";

const steadyIt = "Make it steady, or leave it out of the test command.";

export function flakyFinding(test: Test): Judged {
  return finding(
    "TEST_FLAKY",
    `Two runs of one tree gave it two outcomes${aside(test.message)}. ${steadyIt}`,
    about(test),
  );
}

/** Says whose fault it is that a test fails with the patched source, under the base's tests. */
export function blameIn(evidence: Evidence): (test: Test) => Judged {
  const { base, code, patched, named } = evidence;
  const brokeOnBase = breakageIn(base);
  const nothingPasses = !someTestPassed(base) && !someTestPassed(code);
  const patchedRuns =
    patched !== code &&
    !failuresOf(patched).some(({ whole, id }) => whole && !base.tests.has(id)) &&
    (someTestPassed(patched) || failuresOf(patched).length === 0);
  const fixed = gains(code, base).filter(({ id }) => base.tests.get(id)?.status === "failed");
  const mustPass = [...new Set(fixed.map(({ name }) => name))].slice(0, 1000);

  return (test) => {
    const before = base.tests.get(test.id);
    const why = aside(test.message);
    const say = (name: VerifyFindingCode, message: string): Judged => finding(name, message, about(test));
    const optional = named !== undefined && !named.has(test.id);

    if (optional && before?.status === "failed" && !(test.whole && nothingPasses)) {
      if (before.flaky || evidence.passedOnce(test)) return flakyFinding(test);
      return say("FAILS_AS_ON_BASE", "It fails on the base and with the patch, and is not in mustPass.");
    }
    if (test.flaky || before?.flaky) return flakyFinding(test);
    const missing = missingOnBoth(before?.message, test.message, evidence.ownerOf);
    if (missing && missing.owner !== "project")
      return { ...missingFinding(missing), ...about(test), ...(!named && fixed.length > 0 && { mustPass }) };
    if (patchedRuns && patched.tests.get(test.id)?.status !== "failed") {
      return say(
        "EXPECTATION_REWRITTEN",
        `It fails as the base defines it${why}, and the patch changes or removes it. ${rewrittenAdvice(evidence)}`,
      );
    }
    if (test.whole) {
      const same = before?.status === "failed" && gistOf(before.message) === gistOf(test.message);
      return same && nothingPasses && !missing && !unwrittenCode.test(test.message ?? "")
        ? say(
            "BASE_DOES_NOT_RUN",
            `The tests stop in the same way on the base${why}. Fix the command or its environment.`,
          )
        : say(
            "BUILD_FAILED",
            `With the patch, ${test.file && test.path.length === 0 ? "it" : test.name} does not build, load or run to its end${why}. Fix that first.`,
          );
    }
    if (before?.status === "failed") {
      const message = `It fails on the base and still fails with the patch${why}.`;
      if (named) return say("TEST_STILL_FAILS", `${message} It is in mustPass, so fix the source.`);
      return {
        ...say(
          "TEST_STILL_FAILS",
          `${message} If the patch is not meant to fix it, resubmit with this finding's mustPass.`,
        ),
        mustPass,
      };
    }
    if (before) {
      return say(
        "TEST_BROKEN",
        `It ${before.status === "passed" ? "passes" : "is skipped"} on the base, and fails with the patch${why}. Fix the source.`,
      );
    }
    return optional && brokeOnBase(test)
      ? say(
          "NO_BASE_OUTCOME",
          `It fails${why}, and the base stopped before it, so the patch may have broken it. Fix it, or leave it out of the test command.`,
        )
      : say(
          "NEW_TEST_FAILS",
          `It did not run on the base, and fails with the patch${why}. Fix the source or the test.`,
        );
  };
}

/** Blames a test that fails only as the patch has it. */
export function blameNewTest(test: Test): Judged {
  if (test.flaky) return flakyFinding(test);
  const message = `As the patch has it, it ${test.whole ? "does not build, load or run to its end" : "fails"}${aside(test.message)}. Fix the source or the test.`;
  return finding(test.whole ? "BUILD_FAILED" : "NEW_TEST_FAILS", message, about(test));
}
