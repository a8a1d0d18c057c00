import { type Language, languageOf, wholeWord } from "../reading/syntax.ts";
import { stemOf } from "./test-paths.ts";
import type { Tree } from "./tree.ts";

const statements: Partial<Record<Language, RegExp>> = {
  javascript:
    /^[ \t]*(?:import|export)\b[\w\s{},*$]{0,2000}?["'][^"'\n]+["'];?|(?:^[ \t]*(?:const|let|var) [\w\s{},:$]{1,2000}= *(?:await )?)?\b(?:require|import)\(["'][^"'\n]+["']\)[\w.]*;?/gm,
  python: /^[ \t]*(?:from +[\w.]+ +import (?: *\([\w\s,]*\)|[\w ,*]+)|import [\w., ]+)/gm,
  go: /^(?:import +|\t)(?:[\w.]+ +)?"[^"\s]+"(?=\r?$)/gm,
  rust: /^[ \t]*(?:pub(?:\([^)]{0,200}\))? +)?(?:use [\w\s:{},*]{1,5000}|mod +\w+);/gm,
};

export function importsOf(text: string, language: Language): string[] {
  const pattern = statements[language];
  return pattern ? (text.match(pattern) ?? []) : [];
}

/** The source files that a patch takes away and those that it writes, by how an import would name them. */
export interface Moves {
  gone: RegExp[];
  written: RegExp[];
}

export function movesIn(code: Tree): Moves {
  const stems = (present: boolean): RegExp[] => {
    const paths = code.changes.keys().filter((path) => languageOf(path) && code.has(path) === present);
    return Array.from(new Set(paths.map(stemOf)), wholeWord);
  };
  return { gone: stems(false), written: stems(true) };
}

/**
 * A base test file whose imports of moved source are those of the patched one. An import is followed
 * only when its old target is gone, so a patch can't point the tests at a second, better copy.
 */
export function followMoves(
  path: string,
  { before, after }: { before: string; after: string },
  { gone, written }: Moves,
): string {
  const language = languageOf(path);
  if (!language || gone.length === 0) return before;
  const only = (text: string, other: string, targets: RegExp[]): string[] =>
    [...new Set(importsOf(text, language)).difference(new Set(importsOf(other, language)))].filter((statement) =>
      targets.some((target) => target.test(statement)),
    );
  const stale = only(before, after, gone);
  const fresh = only(after, before, written);
  if (fresh.length === 0) return before;
  const replacements = stale.length === fresh.length ? fresh : [fresh.join("\n")];
  return stale.reduce(
    (text, statement, n) =>
      text.replaceAll(new RegExp(`${RegExp.escape(statement)}(?![\\w.])`, "g"), () => replacements[n] ?? ""),
    before,
  );
}
