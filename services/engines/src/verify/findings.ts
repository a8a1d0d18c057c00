import { clip, verifyFindings, type Finding, type Verdict, type VerifyFindingCode } from "@runassay/core";

/** A finding with the verdict that it leads to. */
export interface Judged extends Finding {
  code: VerifyFindingCode;
  verdict: Verdict;
}

export function finding(
  code: VerifyFindingCode,
  message: string,
  more: Partial<Pick<Judged, "test" | "file" | "mustPass" | "verdict">> = {},
): Judged {
  return { code, message, verdict: verifyFindings[code], ...more };
}

/** Worst first: a test that shows the patch wrong outweighs a broken environment, and that outweighs a doubt. */
export const verdictOrder: readonly Verdict[] = ["FAILED", "NOT_RUN", "INCONCLUSIVE", "PASSED"];

export function verdictOf(findings: readonly Judged[]): Verdict {
  return verdictOrder.find((verdict) => findings.some((each) => each.verdict === verdict)) ?? "PASSED";
}

/** The patch gives no tree to test. */
export class PatchError extends Error {
  override readonly name = "PatchError";
  readonly finding: Judged;

  constructor(code: VerifyFindingCode, message: string, file?: string) {
    super(message);
    this.finding = finding(code, message, file === undefined ? {} : { file: clip(file, 1024) });
  }
}
