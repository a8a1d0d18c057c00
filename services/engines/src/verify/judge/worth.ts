import { finding, type Judged } from "../findings.ts";
import type { Split } from "../trees/split.ts";
import type { Trials } from "../trials.ts";
import { failuresOf, gains, type Outcomes, passes } from "./evidence.ts";
import { type HiddenJudgement, withHiddenTests } from "./hidden.ts";

async function someTestShowsChange(
  trials: Trials,
  split: Split,
  { base, code, patched }: Outcomes,
  hidden?: HiddenJudgement,
): Promise<boolean> {
  const fixed = failuresOf(base).some(({ id, whole }) => passes(code, id) || (whole && !code.tests.has(id)));
  if (fixed || base.ending.by === "limit") return true;
  if (split.sourcePaths.length === 0) return false;
  if (hidden) {
    const before = await trials.runHidden(await withHiddenTests(split.newTests, hidden.files), { patched: false });
    return gains(hidden.outcome, before).length + gains(patched, before).length > 0;
  }
  return (
    gains(patched, split.newTests.changes.size === 0 ? base : await trials.run("new-tests", split.newTests)).length > 0
  );
}

/** A pass says little if every test would pass without the patch too. This may run the patch's tests on the base. */
export async function worthOfPass(...evidence: Parameters<typeof someTestShowsChange>): Promise<Judged[]> {
  const message =
    "No test fails on the base and passes with the patch, so this pass shows only that nothing tested broke. Add a test that needs the change.";
  return (await someTestShowsChange(...evidence)) ? [] : [finding("NO_TEST_SHOWS_CHANGE", message)];
}
