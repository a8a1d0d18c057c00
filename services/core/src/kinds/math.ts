import * as z from "zod";
import { limits } from "../limits.ts";

/** What kind of evidence a mathematical result is. It is independent of the run's phase. */
export const grades = {
  numerical_screen: "What floating-point samples showed; neither truth nor falsity.",
  sufficient_condition: "The property holds: a sufficient inequality was verified exactly.",
  verified_witness: "The property fails: the criterion is provably violated at this point.",
  exact_computation: "This exact value or decision, for the recorded input.",
  numerical_solution: "This instance is solved within the stated residuals.",
  build_record: "This solver was built from these inputs.",
  unknown: "Nothing is claimed; the result gives the reason.",
};
export type Grade = keyof typeof grades;

/** The name of an item, a node or an edge. */
export const MathId = z.string().min(1).max(128);

function uniqueIds(list: { id: string }[], context: z.RefinementCtx): void {
  const seen = new Set<string>();
  for (const [index, { id }] of list.entries()) {
    if (seen.has(id)) context.addIssue({ code: "custom", path: [index, "id"], message: `repeats "${id}"; rename one` });
    seen.add(id);
  }
}

export function batchOf<Entry extends z.ZodType<{ id: string }>>(entry: Entry): z.ZodArray<Entry> {
  return z.array(entry).min(1).max(limits.mathItems).superRefine(uniqueIds).describe("Each with an id of its own.");
}

/** What the mathematics kinds share. Their engines hold each job to its budget, which is far shorter. */
export const mathKind = { timeoutSeconds: () => 3 * limits.mathSeconds, checkRequested: () => false };
