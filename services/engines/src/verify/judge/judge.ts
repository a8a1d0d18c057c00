import type { VerifyFindingCode, VerifySpec } from "@runassay/core";
import { verdictOf } from "../findings.ts";
import { succeeded } from "../outcome.ts";
import { readPatch } from "../reading/doubts.ts";
import type { Tree } from "../trees/tree.ts";
import type { Trials } from "../trials.ts";
import { alarmFinding, newAlarms } from "./alarms.ts";
import { assess } from "./assess.ts";
import type { Comparison } from "./compare.ts";
import { failuresOf, type Outcomes, type Terms } from "./evidence.ts";
import { type HiddenJudgement, judgeHidden, supersededBy } from "./hidden.ts";
import { Observations } from "./observations.ts";
import { splitFor, termsOf } from "./terms.ts";
import { type ShownBy, whoseTestShowsChange, worthOfPass } from "./worth.ts";

export interface Judgement extends Comparison, Outcomes {
  putBack: string[];
  hidden: HiddenJudgement | undefined;
  changeShownBy?: ShownBy;
}

const regressions: VerifyFindingCode[] = ["TEST_BROKEN", "TEST_NOT_RUN"];
const blames: VerifyFindingCode[] = [
  ...regressions,
  "TEST_STILL_FAILS",
  "NEW_TEST_FAILS",
  "BUILD_FAILED",
  "EXPECTATION_REWRITTEN",
];

/** Runs again whatever a blame or an excuse rests on. A clean result needs no more runs. */
async function confirm(seen: Observations, terms: Terms, baseIsRemembered: boolean): Promise<void> {
  const codes = (): VerifyFindingCode[] => assess(seen.outcomes, terms).findings.map(({ code }) => code);
  if (baseIsRemembered && (!succeeded(seen.outcomes.code) || codes().some((code) => code !== "TESTS_REMOVED"))) {
    await seen.replace("base");
  }
  if (!codes().some((code) => blames.includes(code))) return;
  await (failuresOf(seen.outcomes.patched).length > 0 ? seen.repeat("code", "patched") : seen.repeat("code"));
  if (codes().some((code) => regressions.includes(code))) await seen.repeat("base");
}

/** Runs as few trees as the evidence needs, and says what they show. */
export async function judge(spec: VerifySpec, patched: Tree, trials: Trials): Promise<Judgement> {
  const remembered = await trials.rememberedBase();
  const firstBase = remembered ?? (await trials.runBase());
  const split = await splitFor(spec, trials.base, patched, firstBase);
  const terms = await termsOf(spec, split, firstBase);
  const seen = await Observations.make(trials, split, firstBase);
  await confirm(seen, terms, remembered !== undefined);

  const { base, code } = seen.outcomes;
  const files = new Map(Object.entries(spec.hiddenTests ?? {}));
  const replacesTests = files.keys().some((path) => split.base.has(path));
  const settled = (): boolean => ["FAILED", "NOT_RUN"].includes(verdictOf(assess(seen.outcomes, terms).findings));
  const runsHidden = files.size > 0 && code.ending.by !== "launch" && (replacesTests || !settled());
  const hidden = runsHidden ? await judgeHidden(trials, { files, split, base, code }) : undefined;
  const outcomes = hidden && replacesTests ? supersededBy(hidden, seen.outcomes) : seen.outcomes;

  const { findings, changes } = assess(outcomes, terms, hidden);
  const alarms = newAlarms(base, [code, seen.outcomes.patched], split);
  const testNames = base.tests.values().flatMap(({ path }) => path.map((name) => name.replace(/\[.*/s, "")));
  findings.push(...alarms.slice(0, 5).map(alarmFinding), ...(await readPatch(split, testNames)));
  const judgement = { findings, changes, ...outcomes, putBack: split.putBack, hidden };
  if (verdictOf(findings) !== "PASSED") return judgement;
  const changeShownBy = await whoseTestShowsChange(trials, split, outcomes, hidden);
  findings.push(...worthOfPass(changeShownBy));
  return { ...judgement, changeShownBy };
}
