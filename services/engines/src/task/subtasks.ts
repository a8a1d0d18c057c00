import { clip, roundCoupling, ruleFor, type GraphTopology, type Subtask, type TaskGraph } from "@runassay/core";
import { runGraph } from "../graph/run-graph.ts";
import type { Reply } from "../models/chat.ts";
import { compareTexts, consistentFrom } from "./consistency.ts";
import { chat, instructions, joined, outline, quoted, type Passage } from "./prompts.ts";
import { combine, outputOf, type Mode } from "./synthesis.ts";
import type { Output, Task } from "./task.ts";

export interface Plan {
  graph: TaskGraph<Subtask>;
  topology: GraphTopology;
  mode: Mode;
  /** What came before the graph. */
  dependsOn: string[];
}

export interface Assembled extends Output {
  /** Whether some subtask has no output. */
  partial: boolean;
  topology: GraphTopology;
  reroutes: number;
}

const mostReroutes = 5;
/** Of all subtasks' texts together, as items. */
const itemCharacters = 16_000;

const isComplete = ({ status }: Reply): boolean => status === "complete";
const passagesOf = (replies: Reply[]): Passage[] => replies.map(({ id, text }) => ({ label: `Output of ${id}`, text }));

/** Runs every subtask, and gives the complete replies: all, and those that no other subtask took up. */
async function execute(task: Task, plan: Plan, brief: Reply | undefined): Promise<{ all: Reply[]; ends: Reply[] }> {
  const { spec, job, seats } = task;
  const ordered = plan.graph.layers.flat();
  const inTurn = plan.topology === "sequential";
  const steps = ordered.map(({ id, subtask, dependsOn }, at) => {
    const inputs = inTurn ? ordered.slice(0, at).map((earlier) => earlier.id) : dependsOn;
    const shown = inputs.length === 0 ? (brief ? [brief.id] : plan.dependsOn) : inTurn ? inputs.slice(-1) : inputs;
    return { id, role: "subtask" as const, dependsOn: shown, seat: seats[at % seats.length], subtask, inputs };
  });
  const used = new Set(steps.flatMap(({ inputs }) => inputs));
  const isLast = (id: string): boolean => !brief && used.size === steps.length - 1 && !used.has(id);

  const nodes = steps.map((step, at) => ({
    id: step.id,
    dependsOn: step.inputs,
    cost: step.subtask.estimatedTokens,
    async run(inputs: Reply[]) {
      const given = [...(brief ? [{ label: "The lead's brief", text: brief.text }] : []), ...passagesOf(inputs)];
      const ending = isLast(step.id) ? task.extractor?.instruction : undefined;
      const messages = chat(ending, task.question, quoted(given), `Your subtask: ${step.subtask.prompt}`);
      const reply = await task.call({ ...step, messages });
      const { id, error, text } = reply;
      job.item(at, error ? { id, error } : { id, result: { text: clip(text, itemCharacters / steps.length) } });
      return reply;
    },
  }));
  const replies = await runGraph(nodes, { concurrency: spec.concurrency, signal: job.signal, usable: isComplete });
  for (const [at, step] of steps.entries()) {
    if (replies.has(step.id)) continue;
    const message = "A subtask before it has no output.";
    task.skip(step, message);
    job.item(at, { id: step.id, error: { code: "SKIPPED", message } });
  }
  const all = steps.flatMap(({ id }) => replies.get(id) ?? []).filter(isComplete);
  const takenUp = new Set(steps.flatMap(({ id, inputs }) => (all.some((reply) => reply.id === id) ? inputs : [])));
  return { all, ends: all.filter(({ id }) => !takenUp.has(id)) };
}

/** The outputs one after another. They answer different subtasks, so together they have no one answer. */
function listed(replies: Reply[]): Output {
  const text = replies.map((reply) => `## ${reply.id}\n\n${reply.text}`).join("\n\n");
  return { text: text || null, nodes: replies.map(({ id }) => id) };
}

async function reconcile(task: Task, plan: Plan, brief: Reply, replies: Reply[]): Promise<Output | undefined> {
  const subtasks = outline(plan.graph.layers.flat().map(({ subtask }) => subtask));
  const given = quoted([{ label: "Your brief", text: brief.text }, ...passagesOf(replies)]);
  const messages = chat(joined(instructions.reconcile, task.extractor?.instruction), task.question, subtasks, given);
  const reply = await task.call({
    id: "lead/reconcile",
    role: "lead",
    dependsOn: replies.map(({ id }) => id),
    messages,
  });
  return isComplete(reply) ? outputOf(task, reply) : undefined;
}

async function assign(task: Task, { graph, dependsOn }: Plan): Promise<Reply | undefined> {
  const messages = chat(instructions.assign, task.question, outline(graph.layers.flat().map(({ subtask }) => subtask)));
  const brief = await task.call({ id: "lead/assign", role: "lead", dependsOn, messages });
  return isComplete(brief) ? brief : undefined;
}

/** One pass over the graph. `settled` is false if an arbiter's text is unlike every output that it judged. */
async function pass(task: Task, plan: Plan): Promise<Output & { partial: boolean; settled: boolean }> {
  const brief = plan.topology === "hierarchical" ? await assign(task, plan) : undefined;
  const { all, ends } = await execute(task, plan, brief);
  const texts = ends.map(({ text }) => text);
  const { similarities: _, ...consistency } = await compareTexts(task, texts);
  const known = { ...consistency, partial: all.length < plan.graph.measures.nodes, settled: true };
  // What was done is handed back as it is: a merge would hide the gap.
  if (known.partial) return { ...listed(ends), ...known };
  const [only] = ends;
  const reconciled = brief && (await reconcile(task, plan, brief, all));
  if (reconciled) return { ...reconciled, ...known };
  if (only && ends.length === 1) return { ...outputOf(task, only), ...known };
  if (plan.mode === "robust_lite") return { ...listed(ends), ...known };

  const disputed = plan.mode === "paper" && (consistency.consistency ?? 1) < consistentFrom;
  const given = { passages: passagesOf(ends), dependsOn: ends.map(({ id }) => id) };
  const combined = await combine(task, disputed ? "arbiter" : "merger", given);
  if (!combined || !disputed) return { ...(combined ?? listed(ends)), ...known };
  const { similarities } = await compareTexts(task, [combined.text ?? "", ...texts]);
  return { ...combined, ...known, settled: Math.max(...(similarities[0]?.slice(1) ?? [])) >= consistentFrom };
}

/**
 * Runs the graph and assembles its outputs. In `paper` mode an unsettled result is routed again,
 * with more coupling. The count ends that loop, since a small graph never becomes hierarchical;
 * and a call that is the same as before is not made again.
 */
export async function runSubtasks(task: Task, plan: Plan): Promise<Assembled> {
  const { measures } = plan.graph;
  let [topology, reroutes] = [plan.topology, 0];
  let result = await pass(task, plan);
  while (!result.settled && !task.spec.topology && topology !== "hierarchical" && reroutes < mostReroutes) {
    const coupling = Math.min(1, roundCoupling(measures.coupling + 0.2 * ++reroutes));
    const next = ruleFor({ ...measures, coupling }, task.spec.thresholds).topology;
    if (next !== topology) result = await pass(task, { ...plan, topology: (topology = next) });
  }
  if (!result.settled)
    task.note("STILL_INCONSISTENT", "The outputs disagree, and the arbiter's text is like none of them.");
  return { ...result, topology, reroutes };
}
