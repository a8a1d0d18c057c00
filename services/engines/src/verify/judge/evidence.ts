import type { Outcome, Test } from "../outcome.ts";

/** The outcomes to compare, and what the caller asked of them. */
export interface Evidence {
  base: Outcome;
  /** The patched source under the base's tests. */
  code: Outcome;
  /** The patched tree as it is. The same object as `code` when the patch changes no test. */
  patched: Outcome;
  /** The tests that mustPass names, if it is given. */
  named: ReadonlySet<string> | undefined;
  /** Whether allowTestChanges, or a hidden test file of the same path, lifts the base's version of a test. */
  lifted(test: Test): "allowed" | "hidden" | undefined;
  /** The files whose test parts were put back, and the patch's text. */
  putBack: string[];
  patch: string;
  /** The base has no file that looks like a test. */
  untested: boolean;
}

export const failuresOf = ({ tests }: Outcome): Test[] =>
  [...tests.values()].filter(({ status }) => status === "failed");

export const someTestPassed = ({ tests }: Outcome): boolean => tests.values().some(({ status }) => status === "passed");

/** Advice for when the patched tree passes only because of what the patch did to the tests. */
export function rewrittenAdvice({ putBack }: Evidence): string {
  const files = JSON.stringify(putBack.slice(0, 5)).slice(0, 400);
  return `If that change to the tests is meant, resubmit with allowTestChanges: ${files}; otherwise fix the source.`;
}
