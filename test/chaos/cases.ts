// The inputs of the load, and the part of a run that must not depend on what happened on its way.
import type { Run } from "@runassay/core";
import { acmeQuestions } from "../support/acme.ts";
import { example, exampleNamed, slowVerify } from "../support/cluster.ts";

const { verify } = example.spec;
const trefoil = exampleNamed("yamada").spec;
const knots = Array.from({ length: 40 }, (_, at) => ({ ...trefoil.yamada.items[0], id: `knot-${at}` }));
const subtasks = [
  { id: "a", prompt: "Count the rows." },
  { id: "b", prompt: "Count the pallets.", dependsOn: ["a"] },
];
const { patch, ...unpatched } = verify;
/** Its log is new each time, and too large for the room that is left in a full database's pages. */
const noisyTest = ["sh", "-c", "head -c 600000 /dev/urandom | base64; node --test"];

/** `share` is in runs per hundred. Each verdict is the one that the fault-free run must have. */
export const cases = {
  trefoil: { share: 60, verdict: "NOT_RUN", spec: trefoil },
  knots: { share: 4, verdict: "NOT_RUN", spec: { yamada: { ...trefoil.yamada, items: knots } } },
  starlike: { share: 6, verdict: "NOT_RUN", spec: exampleNamed("atlas").spec },
  leastSquares: { share: 6, verdict: "NOT_RUN", spec: exampleNamed("convex").spec },
  question: { share: 8, verdict: "NOT_RUN", spec: { ask: { collection: "acme", question: acmeQuestions[1] } } },
  prompt: { share: 7, verdict: "NOT_RUN", spec: { task: { prompt: "Count the pallets." } } },
  subtasks: { share: 5, verdict: "NOT_RUN", spec: { task: { subtasks } } },
  writtenPatch: { share: 1, verdict: "PASSED", spec: { task: { prompt: "Round half up.", verify: unpatched } } },
  rightPatch: { share: 2, verdict: "PASSED", spec: example.spec },
  wrongPatch: { share: 1, verdict: "FAILED", spec: { verify: { ...verify, patch: patch.replace("round", "trunc") } } },
  slowPatch: { share: 0, verdict: "PASSED", spec: slowVerify(1) },
  noisyPatch: { share: 0, verdict: "PASSED", spec: { verify: { ...verify, test: noisyTest } } },
};
export type CaseName = keyof typeof cases;

/** Times, costs and caches differ from run to run, so of a result only what was found counts. */
export function outcomeOf({
  phase,
  verdict,
  findings,
  result,
  items,
}: Pick<Run, "phase" | "verdict" | "findings" | "result" | "items">) {
  const { text, answer, citations, counts } = result ?? {};
  const found = { text, answer, citations, counts };
  return JSON.stringify({ phase, verdict, findings: findings.map(({ code }) => code), ...found, items });
}
