import { clip, plural, type Finding, type TaskNode, type TaskResult, type Verdict } from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import type { Conclusion } from "../job.ts";
import { plainLabel } from "./answers/extractors.ts";
import { answerCheck, correctnessWall, decisionOf, verdictOf } from "./evidence.ts";
import type { Mode } from "./synthesis.ts";
import type { Output, Task } from "./task.ts";

export interface Work {
  output: Output;
  route: TaskResult["route"] & Pick<TaskResult, "topology">;
  synthesis: { mode: Mode; reason?: string };
  /** Whether some subtask has no output. */
  partial?: boolean;
}

/** A result goes into an agent's context, so these bound its texts. The artifacts hold them whole. */
const outputCharacters = 32_000;
const nodeCharacters = 8000;

const isShortfall = ({ error }: TaskNode): boolean => error !== undefined && error.code !== "CALL_DROPPED";

/** One finding for each way in which calls fell short. */
function shortfalls(nodes: TaskNode[]): Finding[] {
  const groups = Map.groupBy(nodes.filter(isShortfall), ({ error }) => error?.code ?? "");
  return Array.from(groups, ([code, [first, ...others]]) => {
    const more = others.length > 0 ? ` (and ${plural(others.length, "more call")})` : "";
    return { code, message: `${first?.id}, ${first?.provider}/${first?.model}${more}: ${first?.error?.message}` };
  });
}

/** Why the run gives no output though models replied, if that is so. */
function withholding(task: Task, { output }: Work, verdict: Verdict): Finding | undefined {
  const { spec, checks } = task;
  const { text, confidence, confidenceNote } = output;
  if (spec.verify && verdict !== "PASSED" && checks.length > 0) {
    const telling = checks.find(({ cause }) => cause !== "CandidateCaused") ?? checks.at(-1);
    return { code: "NO_PATCH_PASSED", message: `No patch was shown to work, of ${checks.length}. ${telling?.summary}` };
  }
  if (spec.verify) return undefined;
  if (text === null) return { code: "NO_CONSENSUS", message: "No reply holds an answer. The replies are in nodes." };
  if (spec.minConfidence === undefined || (confidence ?? -1) >= spec.minConfidence) return undefined;
  const why = confidence === undefined ? confidenceNote : `Confidence is ${confidence.toFixed(3)}.`;
  return { code: "BELOW_MIN_CONFIDENCE", message: `Abstained, as minConfidence is ${spec.minConfidence}. ${why}` };
}

function summaryOf({ checks }: Task, { nodes: [source = ""] }: Output, result: TaskResult): string {
  const { answer, votes, confidence, usage } = result;
  const passed = checks.find(({ runId, nodes }) => runId && nodes.includes(source));
  if (passed) return `The patch of ${source} passed: ${passed.summary}`;
  const support = votes.find((vote) => vote.answer === answer)?.count ?? 0;
  const cast = votes.reduce((sum, { count }) => sum + count, 0);
  const basis = [
    answer !== null && cast > 1 ? `${support} of ${cast} votes` : plural(usage.calls, "model call"),
    ...(confidence === null ? [] : [`confidence ${confidence.toFixed(2)}`]),
  ];
  const said = answer === null ? "Answered" : `Answer: ${clip(answer, 100)}`;
  return `${said} (${basis.join(", ")}). ${checks[0]?.summary ?? "Nothing was checked."}`;
}

function fitted(text: string, length: number): { text: string; textTruncated?: true } {
  return text.length > length ? { text: clip(text, length), textTruncated: true } : { text };
}

export async function conclude(task: Task, work: Work): Promise<Conclusion> {
  const { spec, job, checks, extractor } = task;
  const { output, synthesis, partial } = work;
  const { topology, ...route } = work.route;
  const nodes = [...task.nodes.values()].toSorted(
    (a, b) => a.startedAt.localeCompare(b.startedAt) || a.id.localeCompare(b.id, "en", { numeric: true }),
  );
  const hasReplies = nodes.some(({ role, status }) => status === "complete" && /subtask|candidate/.test(role));
  const withheld = hasReplies ? withholding(task, work, verdictOf(checks)) : undefined;
  const text = withheld ? null : output.text;
  if (spec.expectedAnswer !== undefined && extractor && text !== null && output.answer !== undefined && !partial) {
    checks.push(answerCheck(output, plainLabel(spec.expectedAnswer, extractor)));
  }
  if (extractor && text !== null && output.answer === undefined && !spec.verify && !partial) {
    task.note("NO_ANSWER_IN_REPLY", "The extractor found no one answer in the subtasks' result.");
  }
  const verdict = verdictOf(checks);
  const findings = [...(withheld ? [withheld] : []), ...shortfalls(nodes), ...task.findings];
  const isDegraded = output.degraded || nodes.some(isShortfall);

  const result: TaskResult = {
    ...(text === null ? { text } : fitted(text, outputCharacters)),
    answer: text === null ? null : (output.answer ?? null),
    confidence: output.confidence ?? null,
    confidenceNote: output.confidenceNote ?? "Subtasks cast no votes, so there is no confidence.",
    abstained: withheld?.code === "BELOW_MIN_CONFIDENCE",
    ...(spec.goldLabel !== undefined &&
      extractor && { matchesLabel: output.answer === plainLabel(spec.goldLabel, extractor) }),
    resultStatus: hasReplies ? (isDegraded ? "DEGRADED" : "OK") : "FAILED",
    topology,
    route,
    synthesisModeRequested: spec.synthesisMode,
    synthesisModeUsed: synthesis.mode,
    autoSynthesisReason: synthesis.reason,
    consistency: output.consistency ?? null,
    consistencyMethod: output.consistencyMethod ?? "lexical",
    nodes: nodes.map((node) => ({ ...node, ...fitted(node.text, Math.ceil(nodeCharacters / nodes.length)) })),
    votes: (output.votes ?? []).map((vote) => ({ ...vote, answer: clip(vote.answer, 500) })),
    checks,
    verificationSource: checks.length === 0 ? "none" : spec.verify ? "verify_engine" : "task_checks",
    decision: decisionOf(verdict, checks),
    correctnessWall: correctnessWall(verdict, checks, findings),
    usage: task.models.usage,
  };
  await Promise.all([
    job.artifact("replies.json", "application/json", JSON.stringify({ nodes })),
    text !== null && result.textTruncated && job.artifact("output.txt", "text/plain", text),
  ]);
  const unfinished = !hasReplies || (spec.verify && checks.length === 0 && !partial);
  return {
    phase: unfinished ? "Failed" : partial ? "Partial" : "Succeeded",
    verdict,
    summary:
      unfinished || partial || withheld ? clip(findings[0]?.message ?? "", 400) : summaryOf(task, output, result),
    findings,
    result,
    subjects: text === null ? [] : [{ name: spec.verify ? "patch" : "output", digest: { sha256: sha256Hex(text) } }],
    conditions: { members: task.seats.map(({ name }) => name), outputExtractor: spec.outputExtractor },
  };
}
