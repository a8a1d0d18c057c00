import type { Outcome, Test } from "../outcome.ts";
import { wholeWord } from "../reading/syntax.ts";
import { failuresOf, type Outcomes, type Terms } from "./evidence.ts";
import { resolveNames } from "./names.ts";

const testsOf = (...runs: (Outcome | undefined)[]): Test[] =>
  [...new Set(runs)].flatMap((run) => [...(run?.tests.values() ?? [])]);

/** The ids of the tests that mustPass names, if it is given, and the names that mean no test. */
export function resolveMustPass(
  { base, code, patched }: Outcomes,
  { mustPass, unreached }: Terms,
  hidden: Outcome | undefined,
): { named: Set<string> | undefined; unknown: string[] } {
  if (!mustPass) return { named: undefined, unknown: [] };
  // A test that the patch brings may answer to a name more exactly. It joins those that the name meant, and never replaces them.
  const onBase = resolveNames(mustPass, testsOf(base));
  const underBaseTests = resolveNames(mustPass, testsOf(base, code, hidden));
  const anywhere = resolveNames(mustPass, testsOf(base, code, hidden, patched));
  const named = new Set(
    [onBase, underBaseTests, anywhere].flatMap((found) => [...found.values()].flatMap((ids) => Array.from(ids))),
  );
  const unknown = mustPass.filter((name) => !anywhere.has(name));

  // A file that does not load may hold the tests that mustPass names, even if the patch has some of those names.
  const titles = mustPass
    .filter((name) => !underBaseTests.has(name))
    .flatMap((name) => [...(anywhere.get(name) ?? [])])
    .flatMap((id) => patched.tests.get(id)?.path.at(-1) ?? [])
    .map((title) => wholeWord(title.replace(/(?<=.)\[.*/s, "")));
  for (const [id, files] of unreached) {
    if (files.values().some((text) => titles.some((title) => title.test(text)))) named.add(id);
  }
  for (const { id, whole } of failuresOf(code)) if (whole && unknown.length > 0) named.add(id);
  return { named, unknown };
}
