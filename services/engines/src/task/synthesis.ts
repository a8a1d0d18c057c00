import type { SynthesisMode, TaskSpec } from "@runassay/core";
import type { Reply } from "../models/chat.ts";
import { centralities, mean } from "./answers/similarity.ts";
import { compareAnswers, compareTexts, consistentFrom, type Comparison } from "./consistency.ts";
import { best } from "./learning/algebra.ts";
import { anonymous, chat, instructions, joined, quoted, type Passage } from "./prompts.ts";
import type { Output, Task } from "./task.ts";
import { margin, type Group } from "./vote.ts";

export type Mode = Exclude<SynthesisMode, "auto">;

/** What one more call may be taken to cost, when `auto` asks whether the budget has room for it. */
const tokensPerCall = 2000;

export function modeFor(
  { synthesisMode, budget = {} }: TaskSpec,
  plannedCalls: number,
): { mode: Mode; reason?: string } {
  if (synthesisMode !== "auto") return { mode: synthesisMode };
  const { maxCalls = Infinity, maxTokens = Infinity } = budget;
  if (plannedCalls === 1) return { mode: "robust_lite", reason: "There is one candidate, and nothing to combine." };
  return Math.min(maxCalls, maxTokens / tokensPerCall) < plannedCalls + 1
    ? { mode: "robust_lite", reason: "The budget leaves no room for another call." }
    : { mode: "robust", reason: "There are several outputs, and room for a call to settle them." };
}

export function outputOf(task: Task, { id, text }: Pick<Reply, "id" | "text">): Output {
  return { text, nodes: [id], answer: task.extractor?.read(text) };
}

/** Has the first member merge outputs or judge between them. Undefined if it gives nothing usable. */
export async function combine(
  task: Task,
  role: "merger" | "arbiter",
  { passages, dependsOn }: { passages: Passage[]; dependsOn: string[] },
): Promise<Output | undefined> {
  const instruction = joined(
    role === "merger" ? instructions.merge : instructions.arbitrate,
    task.extractor?.instruction,
  );
  const messages = chat(instruction, task.question, quoted(passages));
  const reply = await task.call({ id: `synthesis/${role}`, role, dependsOn, messages });
  const output = outputOf(task, reply);
  return reply.status === "complete" && (!task.extractor || output.answer !== undefined) ? output : undefined;
}

function attempts(replies: Reply[]): Parameters<typeof combine>[2] {
  return { passages: anonymous(replies.map(({ text }) => text)), dependsOn: replies.map(({ id }) => id) };
}

const repliesOf = (groups: Group[]): Reply[] =>
  groups.flatMap(({ supporters }) => supporters.map(({ reply }) => reply));

/** A merged text stands only if it is at least as close to the candidates as the most central of them. */
async function isAsCentral(
  task: Task,
  merged: Output,
  replies: Reply[],
  { similarities }: Comparison,
): Promise<boolean> {
  if (task.extractor) return replies.some(({ text }) => task.extractor?.read(text) === merged.answer);
  const compared = await compareTexts(task, [merged.text ?? "", ...replies.map(({ text }) => text)]);
  return mean(compared.similarities[0]?.slice(1) ?? []) >= Math.max(...centralities(similarities));
}

async function settle(task: Task, groups: Group[], mode: Mode, comparison: Comparison): Promise<Output | undefined> {
  const replies = repliesOf(groups);
  if (mode === "robust_lite" || replies.length < 2) return undefined;
  if (mode === "paper") {
    return combine(task, (comparison.consistency ?? 1) >= consistentFrom ? "merger" : "arbiter", attempts(replies));
  }
  if (mode === "stable_hybrid") {
    const majority = groups.find(({ supporters }) => 2 * supporters.length > replies.length)?.supporters[0];
    if (majority) return outputOf(task, majority.reply);
    const merged = await combine(task, "merger", attempts(replies));
    return merged && (await isAsCentral(task, merged, replies, comparison)) ? merged : undefined;
  }
  const tied = groups.filter(({ score }) => score > (groups[0]?.score ?? 0) - margin);
  if (!task.extractor || tied.length < 2) return undefined;
  const spokesmen = tied.flatMap(({ supporters }) => supporters[0]?.reply ?? []);
  const ruling = await combine(task, "arbiter", attempts(spokesmen));
  // An arbiter chooses among the tied answers. One of its own has no vote behind it.
  const upheld = tied.find(({ answer }) => answer === ruling?.answer)?.supporters[0];
  return upheld && outputOf(task, upheld.reply);
}

/** Picks one output from attempts at the same task. `groups` come strongest first. */
export async function chooseAmong(task: Task, groups: Group[], mode: Mode): Promise<Output> {
  const replies = repliesOf(groups);
  const comparison = task.extractor
    ? compareAnswers(groups.flatMap(({ answer, supporters }) => supporters.map(() => answer)))
    : await compareTexts(
        task,
        replies.map(({ text }) => text),
      );
  const { similarities, ...consistency } = comparison;
  const central = centralities(similarities);
  const leading = task.extractor ? replies[0] : best(replies, (_, at) => central[at] ?? 0);
  if (!leading) return { text: null, nodes: [], ...consistency };
  return { ...((await settle(task, groups, mode, comparison)) ?? outputOf(task, leading)), ...consistency };
}
