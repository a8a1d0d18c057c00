export type FailureCode =
  | "INVALID_INPUT"
  | "TOO_LARGE"
  | "BUDGET_EXCEEDED"
  | "NOT_EMBEDDED"
  | "DEGENERATE_PROJECTION"
  | "ENGINE_DISAGREEMENT"
  | "ENGINE_UNAVAILABLE"
  | "UPSTREAM_ERROR"
  | "SOLVER_NOT_FOUND"
  | "BUILD_FAILED"
  | "ARTIFACT_CORRUPT";

/** Fails one item, and lets the others go on. `message` is shown to the caller. */
export class Failure extends Error {
  override readonly name = "Failure";
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.code = code;
  }
}
