// Replays GSM8K's recorded solutions through a mock provider: the extractor, then learned votes against plain ones.
// The engine runs by itself, without storing or signing runs. `--data DIR` holds gsm8k/test_solutions.jsonl and routellm/gsm8k_responses.jsonl.
// `--options` replays the first shuffle twice more, with minConfidence and with economy.
import { randomInt } from "node:crypto";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { finalAnswer } from "@runassay/engines/task/answers/final-answer";
import {
  calibrationError,
  compare,
  comparisonText,
  inBatches,
  manifestOf,
  meanOf,
  percent,
  readJsonLines,
  reproducible,
  seeded,
  shuffled,
  type Pair,
} from "../../support/paired.ts";
import { members, openTaskEngine } from "../../support/tasks.ts";
import { requireData } from "../lib/data.ts";

const options = {
  data: { type: "string" },
  shuffles: { type: "string", default: "5" },
  seed: { type: "string" },
  options: { type: "boolean" },
} as const;
const { data, ...given } = parseArgs({ options }).values;
const files = ["gsm8k/test_solutions.jsonl", "routellm/gsm8k_responses.jsonl"].map((name) =>
  join(requireData(data), name),
);
const [questions, chats] = files.map(readJsonLines) as [any[], any[]];
const settings = {
  seed: Number(given.seed ?? (reproducible ? 1 : randomInt(2 ** 31))),
  shuffles: Number(given.shuffles),
  labelled: 300,
  minConfidence: 0.85,
  gates: { minItems: 500, minDifference: 0.02 },
};
console.log(JSON.stringify(manifestOf(settings, files)));

const agreeing = questions.flatMap(({ question, answer, solutions }) =>
  Object.values<any>(solutions).map(({ text, is_correct }) => (finalAnswer(text, question) === answer) === is_correct),
);
console.log(`Extractor: reproduces ${agreeing.filter(Boolean).length} of ${agreeing.length} GSM8K labels`);
const lastNumber = (text: string) =>
  String(
    Number(
      text
        .replaceAll(",", "")
        .match(/-?\d+(\.\d+)?/g)
        ?.at(-1),
    ),
  );
for (const model of ["weak", "strong"]) {
  const score = (read: typeof finalAnswer) =>
    percent(meanOf(chats.map((row) => Number(read(row[model].text, row.question) === row.answer))));
  console.log(
    `Extractor: RouteLLM's ${model} model reads as ${score(finalAnswer)} right; by the last number, ${score(lastNumber)}`,
  );
}

const recorded = Object.keys(questions[0].solutions);
const accuracyOf = (model: string) => meanOf(questions.map(({ solutions }) => Number(solutions[model].is_correct)));
const bestModel = recorded.toSorted((a, b) => accuracyOf(b) - accuracyOf(a))[0]!;
const byQuestion = new Map(questions.map((row) => [row.question, row]));
const random = seeded(settings.seed);
const against = { "the best member": [] as Pair[], "a vote of the same four calls, with random ties": [] as Pair[] };
const errors: number[] = [];

for (let batch = 0; batch < settings.shuffles; batch++) {
  // The members go by neutral names, which stand for other models in each shuffle.
  const behind = shuffled(recorded, random);
  const script = ({ model, body }: any) =>
    byQuestion.get(body.messages.at(-1).content).solutions[behind[Number(model.slice(1))]!].text;
  await using engine = await openTaskEngine(script);
  const rows = shuffled(questions, random).map((row) => ({
    ...row,
    ensemble: shuffled(members("m0", "m1", "m2", "m3"), random),
  }));
  const runAll = (some: any[], more: (row: any) => object = () => ({})) =>
    inBatches(some, 16, async (row) => {
      const spec = { prompt: row.question, ensemble: row.ensemble, ...more(row) };
      const result = await engine.run({ ...spec, outputExtractor: "final_answer", synthesisMode: "robust_lite" });
      return { row, ...result, confidence: result.confidence ?? 0, right: result.answer === row.answer };
    });
  await runAll(rows.slice(0, settings.labelled), ({ answer }) => ({ goldLabel: answer }));
  const rest = rows.slice(settings.labelled);
  const answers = await runAll(rest);
  for (const { row, votes, right } of answers) {
    const tied = votes.filter(({ count }) => votes.every((other) => other.count <= count));
    const pair = { item: row.id, batch, ours: Number(right) };
    against["the best member"].push({ ...pair, baseline: Number(row.solutions[bestModel].is_correct) });
    const baseline = tied.some(({ answer }) => answer === row.answer) ? 1 / tied.length : 0;
    against["a vote of the same four calls, with random ties"].push({ ...pair, baseline });
  }
  errors.push(calibrationError(answers));
  const accuracy = (some: typeof answers) => percent(meanOf(some.map(({ right }) => Number(right))));
  const coverage = (some: typeof answers) =>
    `${percent(some.length / rest.length)} answered, ${accuracy(some)} of them right`;
  const sure = answers.filter(({ confidence }) => confidence >= settings.minConfidence);
  console.log(
    `Shuffle ${batch + 1}: ${accuracy(answers)} right, calibration error ${errors.at(-1)!.toFixed(3)}; at confidence ${settings.minConfidence}, ${coverage(sure)}`,
  );
  if (batch > 0 || !given.options) continue;

  const careful = await runAll(rest, () => ({ minConfidence: settings.minConfidence }));
  console.log(`  run with minConfidence: ${coverage(careful.filter(({ abstained }) => !abstained))}`);
  const thrifty = await runAll(rest, () => ({ economy: true }));
  const same = thrifty.filter(({ answer }, at) => answer === answers[at]!.answer).length;
  const calls = meanOf(thrifty.map(({ usage }) => usage.calls)).toFixed(2);
  console.log(
    `  run with economy: ${calls} calls of 4, ${same} of ${rest.length} answers the same, calibration error ${calibrationError(thrifty).toFixed(3)}`,
  );
}

console.log(`Mean calibration error: ${meanOf(errors).toFixed(3)}`);
for (const [name, pairs] of Object.entries(against)) {
  const [ours, baseline] = (["ours", "baseline"] as const).map((arm) =>
    percent(meanOf(pairs.map((pair) => pair[arm]))),
  );
  console.log(`${ours} against ${baseline} for ${name}: ${comparisonText(compare(pairs, settings.gates))}`);
}
