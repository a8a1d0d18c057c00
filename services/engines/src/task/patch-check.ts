import { VerifyResult, type Run, type TaskCheck } from "@runassay/core";

type Outcome = Pick<TaskCheck, "status" | "cause">;

const unprovenPass =
  "The patch passes, but none of the caller's tests fails without it, so the pass shows only that nothing broke.";

function outcomeOf({ phase, verdict, findings }: Run, result: VerifyResult | undefined): Outcome {
  const found = (pattern: RegExp): boolean => findings.some(({ code }) => pattern.test(code));
  if (phase !== "Succeeded" || verdict === "NOT_RUN") return { status: "ENV_ERROR", cause: "EnvironmentCaused" };
  if (verdict === "FAILED") {
    const status = found(/^PATCH_(?!REPAIRED)|^BUILD_FAILED/)
      ? "CANDIDATE_ERROR"
      : found(/^TIME_LIMIT/)
        ? "TIMEOUT"
        : "FAIL";
    return { status, cause: "CandidateCaused" };
  }
  // A model that writes its own test can make any change look needed.
  const isShown = result?.changeShownBy === "base" || result?.changeShownBy === "hidden";
  if (verdict === "PASSED" && isShown) return { status: "PASS", cause: "NotApplicable" };
  return { status: found(/^TEST_FLAKY/) ? "FLAKY" : "AMBIGUOUS", cause: "Ambiguous" };
}

export interface Judgement {
  check: TaskCheck;
  run: Run;
  /** The share of tests that pass with the patch. */
  passRate: number;
}

/** Reads a child run as a check of one candidate. */
export function judgementOf(run: Run, basis: TaskCheck["basis"], node: string): Judgement {
  const result = VerifyResult.safeParse(run.result).data;
  const outcome = outcomeOf(run, result);
  const { passed = 0, failed = 0 } = result?.counts ?? {};
  const { id: runId, verdict, createdAt, finishedAt = createdAt } = run;
  const check: TaskCheck = {
    name: "verify_patch",
    nodes: [node],
    ...outcome,
    summary: verdict === "PASSED" && outcome.status !== "PASS" ? unprovenPass : run.summary,
    runId,
    verdict: verdict ?? undefined,
    basis: { ...basis, ending: result?.runs.findLast(({ tree }) => tree.startsWith("patched"))?.ending },
    startedAt: createdAt,
    durationMs: Date.parse(finishedAt) - Date.parse(createdAt),
  };
  return { check, run, passRate: passed / (passed + failed || 1) };
}
