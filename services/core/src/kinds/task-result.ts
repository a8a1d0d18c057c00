import * as z from "zod";
import { Verdict } from "../run.ts";
import { CallSpan, ModelUsage, ReplyStatus } from "./model-calls.ts";
import { TaskRoute, Topology } from "./task-route.ts";
import { SynthesisMode } from "./task.ts";

/** One model call of a task, in its place in the graph. */
export const TaskNode = CallSpan.extend({
  role: z.enum(["decomposer", "lead", "subtask", "candidate", "arbiter", "merger"]),
  dependsOn: z.array(z.string()),
  status: z.enum([...ReplyStatus.options, "skipped"]),
  text: z.string(),
  textTruncated: z.boolean().optional().describe("The artifact replies.json has all of it."),
  digest: z.string().optional().describe("Of all of its text."),
});
export type TaskNode = z.output<typeof TaskNode>;

export const TaskVote = z.strictObject({
  answer: z.string(),
  count: z.int(),
  nodes: z.array(z.string()).describe("The candidates that gave it."),
  probability: z.number().nullable().describe("That it is right. Null until enough runs have been labelled."),
});
export type TaskVote = z.output<typeof TaskVote>;

export const TaskCheck = z.strictObject({
  name: z.enum(["verify_patch", "expected_answer_numeric", "expected_answer_text"]),
  nodes: z.array(z.string()).describe("The candidates that it judged."),
  status: z.enum(["PASS", "FAIL", "ENV_ERROR", "CANDIDATE_ERROR", "TIMEOUT", "FLAKY", "AMBIGUOUS", "SKIPPED"]),
  cause: z.enum(["CandidateCaused", "EnvironmentCaused", "Ambiguous", "NotApplicable"]),
  summary: z.string(),
  runId: z.string().optional().describe("The child run, which has its own receipt."),
  verdict: Verdict.optional().describe("The child run's."),
  basis: z.strictObject({
    digest: z.string().describe("Of the patch, or of the expected answer."),
    command: z.array(z.string()).optional(),
    ending: z.string().optional().describe('How the command last ended, such as "exit 1".'),
  }),
  startedAt: z.string(),
  durationMs: z.number(),
});
export type TaskCheck = z.output<typeof TaskCheck>;

export const wallNotes = { count: 16, length: 256 };
const Notes = z.array(z.string().max(wallNotes.length)).max(wallNotes.count);

export const CorrectnessWall = z
  .strictObject({
    verdict: z.enum(["PASS", "ADVISORY", "INCONCLUSIVE", "BLOCKED"]),
    blockers: Notes,
    advisories: Notes,
    evidenceNotes: Notes,
    recommendedAction: z.enum(["observe", "deep_check", "human_review"]),
    selectionMutated: z.literal(false),
    correctnessClaim: z.literal(false),
    claimBoundary: z.strictObject({ isCorrectnessProof: z.literal(false), isActiveSelector: z.literal(false) }),
  })
  .describe("An advisory view of the evidence. It selects nothing and authorises nothing.");
export type CorrectnessWall = z.output<typeof CorrectnessWall>;

/** A task run's `result`. */
export const TaskResult = z.strictObject({
  text: z.string().nullable().describe("The chosen output, or the patch that passed. Null if there is none."),
  textTruncated: z.boolean().optional().describe("The artifact output.txt has all of it."),
  answer: z.string().nullable().describe("What the extractor read from it."),
  confidence: z.number().nullable().describe("The learned probability that the answer is right."),
  confidenceNote: z.string().describe("What the confidence rests on, or why there is none."),
  abstained: z.boolean().describe("The run held its answer back, for minConfidence."),
  matchesLabel: z.boolean().optional().describe("Whether the answer, given or held back, matches goldLabel."),
  resultStatus: z.enum(["OK", "DEGRADED", "FAILED"]),
  topology: Topology,
  route: TaskRoute.omit({ topology: true }).extend({
    source: z.enum(["caller", "rules", "learned", "exploration"]),
    reroutes: z.int(),
  }),
  synthesisModeRequested: SynthesisMode,
  synthesisModeUsed: SynthesisMode.exclude(["auto"]),
  autoSynthesisReason: z.string().optional(),
  consistency: z.number().nullable().describe("The outputs' mean pairwise similarity. Null for one output."),
  consistencyMethod: z.enum(["answers", "lexical", "lexical_and_semantic"]),
  nodes: z.array(TaskNode),
  votes: z.array(TaskVote).describe("Strongest first."),
  checks: z.array(TaskCheck),
  verificationSource: z.enum(["verify_engine", "task_checks", "none"]),
  decision: z.enum(["SHIP", "REJECT", "ABSTAIN", "ESCALATE", "INCONCLUSIVE_ENVIRONMENT"]).describe("Advice only."),
  correctnessWall: CorrectnessWall,
  usage: ModelUsage,
});
export type TaskResult = z.output<typeof TaskResult>;
