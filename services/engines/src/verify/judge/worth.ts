import type { VerifyResult } from "@runassay/core";
import { finding, type Judged } from "../findings.ts";
import type { Split } from "../trees/split.ts";
import type { Trials } from "../trials.ts";
import { failuresOf, gains, type Outcomes, passes } from "./evidence.ts";
import { type HiddenJudgement, withHiddenTests } from "./hidden.ts";

export type ShownBy = VerifyResult["changeShownBy"];

/** Whose test fails without the patch and passes with it. This may run the patch's tests on the base. */
export async function whoseTestShowsChange(
  trials: Trials,
  split: Split,
  { base, code, patched }: Outcomes,
  hidden?: HiddenJudgement,
): Promise<ShownBy> {
  const fixed = failuresOf(base).some(({ id, whole }) => passes(code, id) || (whole && !code.tests.has(id)));
  if (fixed || base.ending.by === "limit") return "base";
  if (split.sourcePaths.length === 0) return undefined;
  let before = base;
  if (hidden) {
    before = await trials.runHidden(await withHiddenTests(split.newTests, hidden.files), { patched: false });
    // A test of the base that the patch deletes is missing from that run, and shows nothing.
    if (gains(hidden.outcome, before).some(({ id }) => before.tests.has(id) || !passes(base, id))) return "hidden";
  } else if (split.newTests.changes.size > 0) before = await trials.run("new-tests", split.newTests);
  return gains(patched, before).length > 0 ? "patch" : undefined;
}

/** A pass says little if every test would pass without the patch too. */
export function worthOfPass(shownBy: ShownBy): Judged[] {
  const message =
    "No test fails on the base and passes with the patch, so this pass shows only that nothing tested broke. Add a test that needs the change.";
  return shownBy ? [] : [finding("NO_TEST_SHOWS_CHANGE", message)];
}
