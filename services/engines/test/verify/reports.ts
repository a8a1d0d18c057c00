import { readOutcome } from "../../src/verify/outcome.ts";
import { treeOf } from "./patching.ts";

/** What the judge makes of the files that a run's hooks left, and of its output. */
export function outcomeOf(files: Record<string, string>, output = "") {
  const reports = new Map(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)]));
  const run = { tree: treeOf({}), root: "/tree", workdir: "", program: "make", output, plantedName: "Planted" };
  return readOutcome({ ending: { by: "exit", code: 1 }, durationMs: 1, reports }, run);
}
