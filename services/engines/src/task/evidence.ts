import {
  clip,
  wallNotes,
  type CorrectnessWall,
  type Finding,
  type TaskCheck,
  type TaskResult,
  type Verdict,
} from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import { isNumeric } from "./answers/final-answer.ts";
import type { Output } from "./task.ts";

export function answerCheck({ answer, nodes }: Output, expected: string): TaskCheck {
  const matches = answer === expected;
  return {
    name: isNumeric(expected) ? "expected_answer_numeric" : "expected_answer_text",
    nodes,
    status: matches ? "PASS" : "FAIL",
    cause: matches ? "NotApplicable" : "CandidateCaused",
    summary: matches ? "The answer is the expected one." : "The answer is not the expected one.",
    basis: { digest: `sha256:${sha256Hex(expected)}` },
    startedAt: new Date().toISOString(),
    durationMs: 0,
  };
}

/** Each check is of another candidate, so one pass is enough. Agreement is no check. */
export function verdictOf(checks: TaskCheck[]): Verdict {
  if (checks.some(({ status }) => status === "PASS")) return "PASSED";
  if (checks.some(({ cause }) => cause === "Ambiguous")) return "INCONCLUSIVE";
  return checks.length > 0 && checks.every(({ cause }) => cause === "CandidateCaused") ? "FAILED" : "NOT_RUN";
}

export function decisionOf(verdict: Verdict, checks: TaskCheck[]): TaskResult["decision"] {
  if (verdict === "NOT_RUN") return checks.length > 0 ? "INCONCLUSIVE_ENVIRONMENT" : "ABSTAIN";
  return ({ PASSED: "SHIP", FAILED: "REJECT", INCONCLUSIVE: "ESCALATE" } as const)[verdict];
}

const notes = (lines: string[]): string[] =>
  lines.slice(0, wallNotes.count).map((line) => clip(line, wallNotes.length));

export function correctnessWall(verdict: Verdict, checks: TaskCheck[], findings: Finding[]): CorrectnessWall {
  const lines = checks.map(({ nodes, status, summary }) => `${nodes.join(", ")}: ${status}. ${summary}`);
  const passed = findings.length > 0 ? "ADVISORY" : "PASS";
  const view = verdict === "PASSED" ? passed : verdict === "FAILED" ? "BLOCKED" : "INCONCLUSIVE";
  return {
    verdict: view,
    blockers: notes(view === "BLOCKED" ? lines : []),
    advisories: notes(findings.map(({ code, message }) => `${code}: ${message}`)),
    evidenceNotes: notes(lines.length > 0 ? lines : ["Nothing was checked. Agreement between models is not a check."]),
    recommendedAction: view === "PASS" ? "observe" : view === "BLOCKED" ? "human_review" : "deep_check",
    selectionMutated: false,
    correctnessClaim: false,
    claimBoundary: { isCorrectnessProof: false, isActiveSelector: false },
  };
}
