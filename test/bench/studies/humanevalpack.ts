// Judges HumanEvalPack's JavaScript and Python programs as patches: buggy to correct, and back.
// `--data DIR` is the folder that holds humanevalpack/javascript.jsonl and humanevalpack/python.jsonl.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { diffOf } from "../../support/diff.ts";
import { projects } from "../../support/humanevalpack.ts";
import { openVerifier } from "../../support/verifier.ts";
import { requireData } from "../lib/data.ts";

const { data, only = "" } = parseArgs({ options: { data: { type: "string" }, only: { type: "string" } } }).values;

const verify = openVerifier();
for (const [language, project] of Object.entries(projects)) {
  const lines = readFileSync(join(requireData(data), "humanevalpack", `${language}.jsonl`), "utf8")
    .trim()
    .split("\n");
  const problems = lines.map((line) => JSON.parse(line)).filter(({ task_id }) => new RegExp(only).test(task_id));
  for (const [from, to, wanted] of [
    ["buggy", "canonical", "PASSED"],
    ["canonical", "buggy", "FAILED"],
  ]) {
    const counts: Record<string, number> = {};
    for (const problem of problems) {
      const { command, path, source, tests } = project(problem);
      const files = { [path]: source(problem[`${from}_solution`]), ...tests };
      const patch = diffOf(files, { [path]: source(problem[`${to}_solution`]) });
      const { verdict = "", summary } = await verify({ source: { files }, patch, test: command, timeoutSeconds: 10 });
      counts[verdict] = (counts[verdict] ?? 0) + 1;
      if (verdict !== wanted) console.log(`  ${problem.task_id}, ${from} to ${to}: ${verdict}. ${summary}`);
    }
    console.log(`${language}, ${from} to ${to}: ${JSON.stringify(counts)}`);
  }
}
