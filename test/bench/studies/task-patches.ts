// HumanEvalPack's JavaScript problems, with two members that write the buggy solution and one the right one:
// a vote against the verify gate. `--data DIR` holds humanevalpack/javascript.jsonl.
// It takes every fifth problem, or those whose id matches `--only PATTERN`; `--only .` takes all.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { diffOf } from "../../support/diff.ts";
import { projects } from "../../support/humanevalpack.ts";
import {
  compare,
  comparisonText,
  inBatches,
  manifestOf,
  readJsonLines,
  seeded,
  shuffled,
} from "../../support/paired.ts";
import { members, openTasks } from "../../support/tasks.ts";
import { requireData } from "../lib/data.ts";

const { data, only = "[05]$" } = parseArgs({ options: { data: { type: "string" }, only: { type: "string" } } }).values;
const file = join(requireData(data), "humanevalpack/javascript.jsonl");
const settings = { seed: 1, only, testSeconds: 30, gates: { minItems: 100, minDifference: 0.02 } };
console.log(JSON.stringify(manifestOf(settings, [file])));

const random = seeded(settings.seed);
const replies = new Map<string, string[]>();
await using tasks = await openTasks(
  ({ prompt, model }) => `\`\`\`diff\n${replies.get(/Solve (\S+)/.exec(prompt)![1]!)![Number(model.slice(1))]}\`\`\``,
);

const problems = readJsonLines(file).filter(({ task_id }) => new RegExp(only).test(task_id));
const pairs = await inBatches(problems, 2, async (problem) => {
  const { command, path, source, tests } = projects.javascript(problem);
  const base = { [path]: source('  throw new Error("not written");\n}\n') };
  const [right, buggy] = [problem.canonical_solution, problem.buggy_solution].map((body) =>
    diffOf(base, { [path]: source(body) }),
  );
  // Which neutral name is right changes from problem to problem, so nothing can be learned of it.
  replies.set(problem.task_id, shuffled([right!, buggy!, buggy!], random));
  const spec = { prompt: `Solve ${problem.task_id}\n${problem.instruction}`, ensemble: members("m0", "m1", "m2") };
  const voted = await tasks.run(spec);
  const verify = { source: { files: { ...base, ...tests } }, test: command, timeoutSeconds: settings.testSeconds };
  const gated = await tasks.run({ ...spec, verify, maxRepairs: 0 });
  const ours = Number(gated.verdict === "PASSED" && gated.result.text === right);
  if (!ours) console.log(`  ${problem.task_id}: ${gated.verdict}. ${gated.summary}`);
  const pickedBuggy = gated.result.text === buggy;
  return { item: problem.task_id, batch: 0, ours, baseline: Number(voted.result.text?.includes(right!)), pickedBuggy };
});
const count = (arm: "ours" | "baseline" | "pickedBuggy") => pairs.filter((pair) => pair[arm]).length;
console.log(
  `Of ${pairs.length} problems, the vote picks rightly on ${count("baseline")} and the gate on ${count("ours")}.`,
);
console.log(
  `The gate picks the buggy patch on ${count("pickedBuggy")}. ${comparisonText(compare(pairs, settings.gates))}`,
);
