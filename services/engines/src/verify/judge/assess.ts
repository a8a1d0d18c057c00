import { clip } from "@runassay/core";
import { finding, type Judged } from "../findings.ts";
import { commandFindings, limitFindings } from "./command.ts";
import { compareTests, type Comparison } from "./compare.ts";
import { type Evidence, type Outcomes, type Terms } from "./evidence.ts";
import type { HiddenJudgement } from "./hidden.ts";
import { resolveMustPass } from "./must-pass.ts";
import { withoutEmptyFailures } from "./no-tests.ts";

const explainsLostTests = ({ code, verdict }: Judged): boolean =>
  verdict === "FAILED" || verdict === "NOT_RUN" || code === "EXPECTATION_REWRITTEN";

/** What the outcomes show. It runs nothing, so it can be asked again after each run. */
export function assess(outcomes: Outcomes, terms: Terms, hidden?: HiddenJudgement): Comparison {
  const { named, unknown, doubtful } = resolveMustPass(outcomes, terms, hidden?.outcome);
  const evidence: Evidence = { ...withoutEmptyFailures(outcomes, terms), ...terms, named };

  const { findings: ofTests, changes } = compareTests(evidence);
  const limits = limitFindings(evidence);
  if (limits.length > 0) return { findings: limits, changes };
  const findings = [...ofTests, ...commandFindings(evidence), ...(hidden?.findings ?? [])];
  if (findings.some(explainsLostTests)) {
    return { findings: findings.filter(({ code }) => code !== "TEST_NOT_RUN" && code !== "NO_TESTS"), changes };
  }

  const advice = "No test of this name ran. Use a name from the artifact tests.json.";
  // With hidden tests, the name may be one of theirs.
  findings.push(
    ...unknown.map((name) => finding("MUST_PASS_UNKNOWN", advice, hidden ? {} : { test: clip(name, 300) })),
  );
  const doubt =
    "Only a test that the patch adds has this name, and a file of the base that does not load may define it too. Make that file load, or put the new test's file before the name.";
  findings.push(
    ...doubtful.map((name) => finding("MUST_PASS_UNKNOWN", doubt, hidden ? {} : { test: clip(name, 300) })),
  );
  if (hidden && named?.values().some((id) => hidden.outcome.tests.get(id)?.status === "skipped")) {
    findings.push(
      finding("HIDDEN_TESTS_NOT_RUN", "A test in mustPass is skipped once the hidden tests are added. Let it run."),
    );
  }
  const checkedByHidden = hidden !== undefined && hidden.counts.passed > 0;
  return { findings: findings.filter(({ code }) => !(checkedByHidden && code === "NO_TESTS")), changes };
}
