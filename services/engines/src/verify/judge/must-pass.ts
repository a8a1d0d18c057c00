import type { Outcome, Test } from "../outcome.ts";
import { languageOf, wholeWord } from "../reading/syntax.ts";
import { failuresOf, type Outcomes, type Terms } from "./evidence.ts";
import { resolveNames } from "./names.ts";

const testsOf = (...runs: (Outcome | undefined)[]): Test[] =>
  [...new Set(runs)].flatMap((run) => [...(run?.tests.values() ?? [])]);

/** Signs that a file's titles are not all in its text: a table, a template or a variable, or a generator of tests. */
const buildsTitles = new RegExp(
  [
    /\b(?:test|it|describe|suite|context|specify)(?:"\))?(?:\.\w+){0,3}\((?!\s{0,80}(?:(["'])[^"'\\\n]{0,300}\1|`[^`$\\]{0,300}`)\s{0,80}[,)])/,
    /\.(?:each|for)\b|\b(?:setattr|globals|locals|exec|type)\(|\b(?:parameterized|ddt|load_tests|metaclass|pytest_pycollect\w+)\b/,
    /\.Run\(|\b(?:macro_rules!|rstest|test_case)/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** The ids of the tests that mustPass names, if it is given; the names that mean no test; and those that may mean one which never ran. */
export function resolveMustPass(
  { base, code, patched }: Outcomes,
  { mustPass, unreached, helpers }: Terms,
  hidden: Outcome | undefined,
): { named: Set<string> | undefined; unknown: string[]; doubtful: string[] } {
  if (!mustPass) return { named: undefined, unknown: [], doubtful: [] };
  // A test that the patch brings may answer to a name more exactly. It joins those that the name meant, and never replaces them.
  const onBase = resolveNames(mustPass, testsOf(base));
  const underBaseTests = resolveNames(mustPass, testsOf(base, code, hidden));
  const anywhere = resolveNames(mustPass, testsOf(base, code, hidden, patched));
  const named = new Set(
    [onBase, underBaseTests, anywhere].flatMap((found) => [...found.values()].flatMap((ids) => Array.from(ids))),
  );
  const unknown = mustPass.filter((name) => !anywhere.has(name));

  // A file that does not load may hold the tests that mustPass names, even if the patch has some of those names.
  const onlyNew = mustPass
    .filter((name) => unreached.size > 0 && !underBaseTests.has(name))
    .flatMap((name) => Array.from(anywhere.get(name) ?? [], (id) => ({ name, test: patched.tests.get(id) })))
    .filter(({ name, test }) => !(test?.file && languageOf(test.file) && name.includes(test.file)))
    .map(({ name, test }) => ({
      name,
      titles: test?.path.map((title) => wholeWord(title.replace(/(?<=.)\[.*/s, ""))) ?? [],
    }));
  const ran = new Set(code.tests.values().map(({ file }) => file));
  const doubtful = new Set<string>();
  for (const [id, files] of onlyNew.length > 0 ? unreached : []) {
    const own = [...files.values()];
    if (own.some((text) => onlyNew.some(({ titles }) => titles.at(-1)?.test(text)))) named.add(id);
    const loads =
      code.tests.get(id)?.status !== "failed" &&
      files.keys().some((path) => ran.has(path) || !!base.tests.get(id)?.unbuilt);
    if (loads) continue;
    const texts = [...own, ...(helpers.get(id) ?? [])];
    const anyTitle = texts.some((text) => buildsTitles.test(text));
    for (const { name, titles } of onlyNew) {
      if (anyTitle || titles.some((title) => texts.some((text) => title.test(text)))) doubtful.add(name);
    }
  }
  for (const { id, whole } of failuresOf(code)) if (whole && unknown.length > 0) named.add(id);
  return { named, unknown, doubtful: [...doubtful] };
}
