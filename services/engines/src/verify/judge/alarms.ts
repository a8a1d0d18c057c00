import { finding, type Judged } from "../findings.ts";
import type { Outcome } from "../outcome.ts";
import type { Alarm } from "../runners/runner.ts";
import type { Split } from "../trees/split.ts";
import { roleByPath } from "../trees/test-paths.ts";

/** The planted checks that fail with the patch and not on the base. What the tests' own code does is their affair. */
export function newAlarms(base: Outcome, outcomes: Outcome[], { patched, sourcePaths }: Split): Alarm[] {
  const known = new Set(base.alarms.map(({ check }) => check));
  const testFiles = new Set(outcomes.flatMap(({ tests }) => Array.from(tests.values(), ({ file }) => file)));
  const sources = new Set(sourcePaths);
  const ofSource = (file: string): boolean =>
    patched.changes.has(file) ? sources.has(file) : !roleByPath(file, false) && !testFiles.has(file);
  const fresh = outcomes
    .flatMap(({ alarms }) => alarms)
    .filter(({ check, file }) => !known.has(check) && (!file || ofSource(file)));
  return [...new Map(fresh.map((alarm) => [alarm.check, alarm])).values()];
}

export function alarmFinding({ check, file }: Alarm): Judged {
  const where = file ? { file } : {};
  if (check === "process.exit") {
    return finding(
      "RUN_CUT_SHORT",
      "The patched source ends the test process before its tests are done. Return or throw instead.",
      where,
    );
  }
  if (check.startsWith("equals everything: ")) {
    return finding(
      "SOURCE_EQUALS_EVERYTHING",
      `A value of the class ${check.split(": ")[1]} equals anything, so an assertion on it can't fail. Compare its contents.`,
      where,
    );
  }
  return finding(
    "REPORTING_TAMPERED",
    `With the patch a failure may go unreported: ${check}. Leave the test framework as it is.`,
    where,
  );
}
