import * as z from "zod";
import { hasCode } from "../errors.ts";
import { limits } from "../limits.ts";
import { ModelChoice, resolveModel } from "../model-credentials.ts";
import { Label } from "../names.ts";
import { defineKind } from "./kind.ts";
import { Budget, defaultBudgetSeconds, Price } from "./model-calls.ts";
import { Dependency, graphOf, SubtaskId } from "./task-graph.ts";
import { Thresholds, Topology } from "./task-route.ts";
import { verify, VerifyTerms } from "./verify.ts";

export const SynthesisMode = z.enum(["paper", "robust", "robust_lite", "stable_hybrid", "auto"]);
export type SynthesisMode = z.output<typeof SynthesisMode>;

export const OutputExtractor = z.enum(["final_answer", "multiple_choice_letter", "none"]);
export type OutputExtractor = z.output<typeof OutputExtractor>;

const Text = z.string().max(limits.promptLength);
const Prompt = Text.regex(/\S/, "is empty");
const Answer = z.union(
  [z.string().max(limits.labelLength).regex(/\S/, "is empty"), z.number()],
  "must be a text or a number",
);

export const Subtask = z.strictObject({
  id: SubtaskId,
  prompt: Prompt,
  dependsOn: z.array(SubtaskId).max(limits.routedSubtasks).optional().describe("Subtasks whose outputs it needs."),
  estimatedTokens: z.number().positive().max(1e9).optional().describe("Its size, for routing. By default, 1."),
});
export type Subtask = z.output<typeof Subtask>;

export const Subtasks = z.array(Subtask).min(1).max(limits.subtasks);

const TaskMember = ModelChoice.extend({
  temperature: z.number().min(0).max(2).optional().describe("Sent only if given."),
  maxOutputTokens: z.int().min(1).optional().describe("For each reply, reasoning included."),
  price: Price.optional(),
});
type TaskMember = z.output<typeof TaskMember>;

const Fields = z.strictObject({
  prompt: Prompt.optional().describe("The task or, with subtasks, their goal."),
  context: Text.optional().describe("Background for every call."),
  subtasks: Subtasks.optional().describe("The task as a graph."),
  dependencies: z.array(Dependency).max(limits.dependencies).optional().describe("More edges, each with its coupling."),
  decompose: z.boolean().optional().describe("Has the first member split the prompt into subtasks."),
  ...TaskMember.shape,
  ensemble: z
    .array(TaskMember)
    .min(1)
    .max(limits.members)
    .optional()
    .describe("Models that vote, or share the subtasks."),
  samples: z.int().min(1).max(limits.attempts).optional().describe("Attempts by each member. By default, 1."),
  topology: Topology.optional().describe("Overrides the router."),
  preferEnsembleSingleton: z.boolean().optional().describe("Whether every member attempts a lone task."),
  thresholds: Thresholds.optional(),
  synthesisMode: SynthesisMode.default("robust").describe("How outputs become one."),
  outputExtractor: OutputExtractor.default("none").describe("Reduces a reply to an answer that can be voted on."),
  minConfidence: z.number().min(0).max(1).optional().describe("Below it, the run abstains."),
  economy: z.boolean().optional().describe("Calls no member who could no longer change the answer."),
  goldLabel: Answer.optional().describe("The right answer, to learn from after the run. It is never used in it."),
  expectedAnswer: Answer.optional().describe("As goldLabel, and the verdict says whether the answer matched."),
  domain: Label.optional().describe("Keeps what is learned apart from other kinds of question."),
  verify: VerifyTerms.optional().describe("Candidates are patches, and one that passes these tests wins."),
  maxRepairs: z
    .int()
    .min(0)
    .max(limits.repairs)
    .default(1)
    .describe("Rounds in which failed patches go back to their models."),
  budget: Budget.optional(),
  concurrency: z.int().min(1).max(limits.callsAtOnce).default(8).describe("Model calls at a time."),
});
type Fields = z.output<typeof Fields>;

/** The ensemble, or the one model, each with the spec's own settings as its defaults. */
export function membersOf(spec: Fields): TaskMember[] {
  const { provider, model, temperature, maxOutputTokens, price, ensemble = [{}] } = spec;
  return ensemble.map((member) => ({ provider, model, temperature, maxOutputTokens, price, ...member }));
}

/** Pairs of a field and what is wrong with it. */
function* conflicts(spec: Fields): Iterable<[keyof Fields, string]> {
  const { prompt, subtasks, dependencies, decompose, topology, outputExtractor, minConfidence } = spec;
  const members = membersOf(spec);
  const isGraph = Boolean(decompose) || (subtasks?.length ?? 1) > 1;
  if (prompt === undefined && !subtasks) yield ["prompt", "is required, unless there are subtasks"];
  if (subtasks && decompose) yield ["decompose", "makes subtasks of a prompt; leave out either it or subtasks"];
  if (dependencies && !subtasks) yield ["dependencies", "needs subtasks"];
  if (members.length * (spec.samples ?? 1) > limits.attempts)
    yield ["samples", `makes over ${limits.attempts} attempts in all`];
  if (isGraph && topology?.startsWith("multi_")) yield ["topology", "is for one task, and not for subtasks"];
  if (spec.budget?.maxCostUsd && members.some(({ price }) => !price)) {
    yield ["budget", "has maxCostUsd, so every model needs a price, such as {input: 2, output: 8}"];
  }
  if (spec.verify) {
    const forVotes = ["minConfidence", "goldLabel", "expectedAnswer"] as const;
    for (const field of forVotes)
      if (spec[field] !== undefined) yield [field, "cannot go with verify, where tests decide"];
    if (topology === "multi_turn_debate") yield ["topology", "cannot be a debate with verify, where tests decide"];
  } else if (minConfidence !== undefined && (isGraph || outputExtractor === "none")) {
    yield ["minConfidence", "needs a vote: one task, and an outputExtractor"];
  }
  if (spec.expectedAnswer !== undefined && outputExtractor === "none")
    yield ["expectedAnswer", "needs an outputExtractor"];
  try {
    if (subtasks) graphOf({ subtasks, dependencies });
  } catch (error) {
    if (!hasCode(error, "INVALID_INPUT")) throw error;
    yield ["subtasks", error.message];
  }
}

export const TaskSpec = Fields.superRefine((spec, context) => {
  for (const [field, message] of conflicts(spec)) context.addIssue({ code: "custom", path: [field], message });
});
export type TaskSpec = z.output<typeof TaskSpec>;

export const task = defineKind({
  spec: TaskSpec.describe("Route, run and combine model calls, and say how far the answer can be trusted."),
  pool: () => "task",
  timeoutSeconds({ budget, verify: terms, maxRepairs }) {
    const judging = terms ? (maxRepairs + 1) * verify.timeoutSeconds({ ...terms, patch: "" }) : 0;
    return (budget?.maxSeconds ?? defaultBudgetSeconds) + judging + 60;
  },
  checkRequested: (spec) => spec.verify !== undefined || spec.expectedAnswer !== undefined,
  digests: (spec) => (spec.verify?.source.archive ? [spec.verify.source.archive] : []),
  credentials: "model",
  checkCredentials(spec, credentials) {
    for (const member of membersOf(spec)) resolveModel(member, credentials);
  },
  // A task mostly waits.
  concurrency: 32,
});
