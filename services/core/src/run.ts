import * as z from "zod";
import { Digest } from "./names.ts";

export const Phase = z
  .enum(["Queued", "Running", "Succeeded", "Partial", "Failed", "Cancelled"])
  .describe("Whether the work ran. It says nothing of what the checks showed.");
export type Phase = z.output<typeof Phase>;

export const Verdict = z.enum(["PASSED", "FAILED", "INCONCLUSIVE", "NOT_RUN"]).describe("What the checks showed.");
export type Verdict = z.output<typeof Verdict>;

export const Finding = z.strictObject({
  code: z.string().describe("A stable code."),
  message: z.string().describe("What was seen, and what to do."),
  test: z.string().optional(),
  file: z.string().optional(),
  mustPass: z.array(z.string()).optional().describe("The mustPass to resubmit with."),
});
export type Finding = z.output<typeof Finding>;

export const Result = z.record(z.string(), z.unknown());
export type Result = z.output<typeof Result>;

/** One part of a batch, stored as soon as it finishes. */
export const Item = z.strictObject({
  id: z.string(),
  grade: z.string().optional().describe("What kind of evidence the result is."),
  result: Result.optional(),
  error: z.strictObject({ code: z.string(), message: z.string() }).optional(),
});
export type Item = z.output<typeof Item>;

export const Progress = z.strictObject({
  message: z.string(),
  done: z.int().optional(),
  total: z.int().optional(),
});
export type Progress = z.output<typeof Progress>;

export const Artifact = z.strictObject({
  name: z.string(),
  mediaType: z.string(),
  digest: Digest,
  sizeBytes: z.int(),
});
export type Artifact = z.output<typeof Artifact>;

/** A run without its findings, result and items, as lists show it. */
export const RunSummary = z.strictObject({
  id: z.string(),
  kind: z.string(),
  phase: Phase,
  verdict: Verdict.nullable().describe("What the checks showed; null until the run finishes."),
  summary: z.string(),
  checkRequested: z.boolean().describe("Whether the spec asks for a check, so that NOT_RUN falls short."),
  attempt: z.int().describe("How many times an engine has taken the run."),
  worker: z.string().optional().describe("The pod or process that took it last."),
  parentId: z.string().optional(),
  progress: Progress.optional(),
  createdAt: z.string(),
  startedAt: z.string().optional(),
  finishedAt: z.string().optional(),
});
export type RunSummary = z.output<typeof RunSummary>;

export const Run = RunSummary.extend({
  findings: z.array(Finding),
  result: Result.nullable(),
  items: z.array(Item),
});
export type Run = z.output<typeof Run>;

export const RunPage = z.strictObject({
  runs: z.array(RunSummary),
  nextCursor: z.string().optional(),
});
export type RunPage = z.output<typeof RunPage>;

export const RunEvent = z.strictObject({
  sequence: z.int(),
  at: z.string(),
  type: z.enum(["queued", "started", "progress", "requeued", "finished"]),
  message: z.string(),
  done: z.int().optional(),
  total: z.int().optional(),
});
export type RunEvent = z.output<typeof RunEvent>;

export function isFinished(phase: Phase): boolean {
  return phase !== "Queued" && phase !== "Running";
}

/** The one word for how a run stands: its verdict, if it ran and that says something, or else its phase. */
export function standingOf(run: Pick<Run, "phase" | "verdict"> & { checkRequested?: boolean }): Phase | Verdict {
  const { phase, verdict, checkRequested = true } = run;
  return phase === "Succeeded" && verdict && (checkRequested || verdict !== "NOT_RUN") ? verdict : phase;
}
