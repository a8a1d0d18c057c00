import { isFinished, type Run } from "@runassay/core";
import { shortened, reasonOf, type Claim } from "../kube/status.ts";
import type { Cause } from "../pools/causes.ts";
import type { RunStatus } from "../resources/run.ts";

/** A run as the orchestrator has it or, without an id, as it stands before admission. */
export type RunView = Pick<Run, "kind" | "phase" | "verdict" | "summary" | "findings"> &
  Partial<Pick<Run, "id" | "attempt" | "worker">>;

export interface Circumstances {
  /** Why a queued run is not being taken. */
  waiting?: Cause | undefined;
  lossOf(pod: string): Cause | undefined;
}

export function refused(kind: string, cause: Cause): RunView {
  return { kind, phase: "Failed", verdict: "NOT_RUN", summary: cause.message, findings: [cause] };
}

/** The least that still says how the run ended. */
export function abridged(run: RunView): RunView {
  const summary = "The Run is too large for more. The run's record has it all.";
  return { ...run, summary, findings: run.findings.slice(0, 1).map(({ code }) => ({ code, message: "" })) };
}

/** The pod that lost the run since the last status, if one did. */
function lostPod(run: RunView, before: RunStatus): string | undefined {
  if (run.phase === "Queued") return run.worker;
  return before.phase === "Running" && (run.attempt ?? 0) > (before.attempt ?? 0) ? before.pod : undefined;
}

export function finishedReason(phase: string, cause: Cause | undefined): string {
  return cause && (phase === "Queued" || phase === "Failed") ? reasonOf(cause.code) : phase;
}

/** The status that shows a run. Finished says whether the work ran; Passed, what the checks showed. */
export function statusOf(
  run: RunView,
  before: RunStatus,
  circumstances: Circumstances,
): { fields: RunStatus; claims: [finished: Claim, passed: Claim] } {
  const { id: runId, kind, phase, verdict, summary, attempt, worker } = run;
  const finished = isFinished(phase);
  const findings = run.findings.slice(0, 10).map(({ code, message }) => ({ code, message: shortened(message) }));
  const cause = finished ? findings[0] : circumstances.waiting;

  let { lastInterruption } = before;
  const pod = lostPod(run, before);
  if (pod !== undefined && pod !== lastInterruption?.pod) {
    const loss = circumstances.lossOf(pod) ?? { code: "POD_LOST", message: `The pod ${pod} stopped answering.` };
    lastInterruption = { pod, reason: reasonOf(loss.code), message: shortened(loss.message) };
  }

  const reason = finishedReason(phase, cause);
  const message = (reason === phase ? summary : cause?.message) ?? "";
  const passed = finished ? (verdict === "PASSED" ? "True" : "False") : "Unknown";
  return {
    fields: {
      runId,
      kind,
      phase,
      verdict: verdict ?? undefined,
      summary: shortened(summary),
      findings: findings.length > 0 ? findings : undefined,
      pod: worker,
      attempt,
      lastInterruption,
    },
    claims: [
      { type: "Finished", status: finished ? "True" : "False", reason, message },
      { type: "Passed", status: passed, reason: verdict ? reasonOf(verdict) : phase, message: finished ? summary : "" },
    ],
  };
}
