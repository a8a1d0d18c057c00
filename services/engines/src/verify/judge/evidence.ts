import type { Outcome, Test } from "../outcome.ts";
import type { Missing, Owner } from "./missing.ts";

export interface Outcomes {
  base: Outcome;
  /** The patched source under the base's tests. */
  code: Outcome;
  /** The patched tree as it is. The same object as `code` when the patch changes no test. */
  patched: Outcome;
}

/** What the caller asked for, and what is known of the patch before anything runs. */
export interface Terms {
  mustPass: string[] | undefined;
  /** Whether allowTestChanges, or a hidden test file of the same path, lifts the base's version of a test. */
  lifted(test: Test): "allowed" | "hidden" | undefined;
  /** Whether allowTestChanges lists a test's file, even if the patch leaves that file alone. */
  mayBeRenamed(test: Test): boolean;
  /** Whether it passed in the first outcome known of the base, which a later one may replace. */
  passedOnce(test: Test): boolean;
  /** By the id of a failure of the base as a whole: the files whose tests it kept from running, with their text. */
  unreached: ReadonlyMap<string, ReadonlyMap<string, string>>;
  /** By the same ids: the text of the helpers that those files import, which may define tests for them. */
  helpers: ReadonlyMap<string, string[]>;
  ownerOf: (missing: Missing, said: string) => Owner;
  /** The files whose test parts were put back. */
  putBack: string[];
  /** Whether a test of the patched tree is one of the base's, in a suite that the patch has edited. */
  mayBeRewritten(test: Test): boolean;
  patch: string;
  /** The test command, and the scripts that it leads to. */
  commandText: string;
  /** The base has no file that looks like a test. */
  untested: boolean;
}

export interface Evidence extends Outcomes, Terms {
  /** The tests that mustPass names, if it is given. */
  named: ReadonlySet<string> | undefined;
}

export const failuresOf = ({ tests }: Outcome): Test[] =>
  [...tests.values()].filter(({ status }) => status === "failed");

export const passes = ({ tests }: Outcome, id: string): boolean => tests.get(id)?.status === "passed";

export const someTestPassed = ({ tests }: Outcome): boolean =>
  tests.values().some(({ status, empty }) => status === "passed" && !empty);

/** The tests that pass in one outcome and not in another. */
export const gains = (after: Outcome, before: Outcome): Test[] =>
  [...after.tests.values()].filter(({ id, status }) => status === "passed" && !passes(before, id));

/** A test for whether a file, a package or a whole run failed in a way that could have kept a test from running. */
export function breakageIn(outcome: Outcome): (test: Test) => boolean {
  const files = new Set(failuresOf(outcome).flatMap(({ whole, file }) => (whole ? [file] : [])));
  return ({ file }) => files.has(undefined) || files.has(file);
}

export function about({ name, file, path }: Test): { test?: string; file?: string } {
  return { ...(path.length > 0 && { test: name }), ...(file && { file }) };
}

/** Advice for when the patched tree passes only because of what the patch did to the tests. */
export function rewrittenAdvice({ putBack }: Terms): string {
  const files = JSON.stringify(putBack.slice(0, 5)).slice(0, 400);
  return `If that change to the tests is meant, resubmit with allowTestChanges: ${files}; otherwise fix the source.`;
}
