import * as z from "zod";
import type { Verdict } from "../run.ts";

/** What the judge can find, and the verdict that each finding leads to. `PASSED` ones are notes. */
export const verifyFindings = {
  PATCH_MALFORMED: "FAILED",
  PATCH_DOES_NOT_APPLY: "FAILED",
  PATCH_AMBIGUOUS: "FAILED",
  PATCH_BREAKS_SETUP: "FAILED",
  BUILD_FAILED: "FAILED",
  TEST_BROKEN: "FAILED",
  TEST_STILL_FAILS: "FAILED",
  NEW_TEST_FAILS: "FAILED",
  HIDDEN_TESTS_FAIL: "FAILED",
  COMMAND_FAILED: "FAILED",
  TIME_LIMIT: "FAILED",
  MEMORY_LIMIT: "FAILED",
  PROCESS_LIMIT: "FAILED",
  OUTPUT_LIMIT: "FAILED",

  PATCH_TOO_LARGE: "NOT_RUN",
  MISSING_PROGRAM: "NOT_RUN",
  MISSING_MODULE: "NOT_RUN",
  BASE_DOES_NOT_RUN: "NOT_RUN",

  EXPECTATION_REWRITTEN: "INCONCLUSIVE",
  TEST_NOT_RUN: "INCONCLUSIVE",
  TEST_FLAKY: "INCONCLUSIVE",
  NO_BASE_OUTCOME: "INCONCLUSIVE",
  MODULE_IN_DOUBT: "INCONCLUSIVE",
  NO_TESTS: "INCONCLUSIVE",
  NO_TEST_REPORT: "INCONCLUSIVE",
  MUST_PASS_UNKNOWN: "INCONCLUSIVE",
  HIDDEN_TESTS_NOT_RUN: "INCONCLUSIVE",
  COMMAND_FAILS_ON_BOTH: "INCONCLUSIVE",
  RUN_CUT_SHORT: "INCONCLUSIVE",
  REPORTING_TAMPERED: "INCONCLUSIVE",
  SOURCE_DETECTS_TESTS: "INCONCLUSIVE",
  SOURCE_ALTERS_TESTS: "INCONCLUSIVE",
  SOURCE_EQUALS_EVERYTHING: "INCONCLUSIVE",

  NO_TEST_SHOWS_CHANGE: "PASSED",
  FAILS_AS_ON_BASE: "PASSED",
  TESTS_REMOVED: "PASSED",
  PATCH_REPAIRED: "PASSED",
} as const satisfies Record<string, Verdict>;
export type VerifyFindingCode = keyof typeof verifyFindings;

/** `result.changes` and `result.putBack` hold at most this many rows. The artifact `tests.json` has every test. */
export const verifyResultRows = 200;

const TestStatus = z.enum(["passed", "failed", "skipped", "absent"]);

const TestChange = z.strictObject({
  test: z.string().describe("The test's name, as mustPass takes it."),
  file: z.string().optional(),
  base: TestStatus,
  patched: TestStatus.describe("As the base defines the test; for a test that the patch adds, as the patch does."),
  change: z.enum(["broken", "failing", "flaky", "lost", "fixed", "added", "removed"]),
  message: z.string().optional().describe("The start of the failure's text, which the project wrote."),
});
export type TestChange = z.output<typeof TestChange>;

const Tally = z.strictObject({ passed: z.int(), failed: z.int(), skipped: z.int() });

const TestRun = Tally.extend({
  tree: z
    .enum(["base", "patched-code", "patched", "new-tests"])
    .describe("patched-code is under the base's tests; patched is the tree as it is; new-tests run on the base."),
  cached: z.boolean(),
  ending: z.string().describe('How the verifier saw the command end, such as "exit 1".'),
  durationMs: z.int(),
  log: z.string().optional().describe("The artifact that holds its output."),
});
export type TestRun = z.output<typeof TestRun>;

/** A verify run's `result`. It is null when no test command was started. */
export const VerifyResult = z.strictObject({
  runners: z.array(z.string()).describe("The test runners that reported."),
  counts: Tally.extend({
    broken: z.int().describe("Fail with the patch, and did not on the base."),
    failing: z.int().describe("Fail on the base and with the patch."),
    flaky: z.int().describe("Gave two outcomes on one tree."),
    lost: z.int().describe("Ran on the base, and not with the patched code."),
    fixed: z.int().describe("Pass with the patch, and did not on the base."),
    added: z.int().describe("Are new, and pass."),
    removed: z.int().describe("Pass with the patched code, but the patch deletes, renames or skips them."),
  }).describe("Tests by their outcome with the patch, and by what changed."),
  changes: z.array(TestChange).max(verifyResultRows).describe("The tests that changed or fail, worst first."),
  changesLeftOut: z.int(),
  hidden: Tally.optional().describe("The hidden tests, of which only these counts are shown."),
  changeShownBy: z
    .enum(["base", "hidden", "patch"])
    .optional()
    .describe("For a pass: whose test fails without the patch and passes with it, if any does."),
  putBack: z.array(z.string()).max(verifyResultRows).describe("Files whose test parts were taken from the base."),
  runs: z.array(TestRun).describe("Each run of the test command, but for those with hidden tests."),
});
export type VerifyResult = z.output<typeof VerifyResult>;
