import { posix } from "node:path";
import { type Language, languageOf, wholeWord, withoutComments } from "../reading/syntax.ts";
import { importsOf } from "./imports.ts";
import { stemOf } from "./test-paths.ts";

/** How surely one file loads another. */
export const Use = { none: 0, byFolder: 1, byName: 2 } as const;

let last = { text: "", language: "", code: "" };

/** One file is asked about many others in a row. */
function codeOf(text: string, language: Language): string {
  if (last.text !== text || last.language !== language)
    last = { text, language, code: withoutComments(text, language) };
  return last.code;
}

/**
 * A test for whether a file loads `path`. `folder` is the folder that makes it look like a test's, if one
 * does: a helper and a module of the source often share a name, so the user has to name that folder too.
 */
export function useOf(path: string, folder: string | undefined): (user: string, text: string) => number {
  const own = languageOf(path);
  const [stem, name] = [wholeWord(stemOf(path)), wholeWord(posix.basename(path))];
  const parent = RegExp.escape(posix.basename(posix.dirname(path)));
  const asPath = (part: string): RegExp =>
    new RegExp(
      `(?<![\\w-])${part}/|/ ?["'\`]?${part}["'\`]|(join|path|resolve|dir\\w{0,40}|glob)\\([^\\n]{0,80}["'\`]${part}["'\`]`,
      "i",
    );
  const listed = new RegExp(`(?:${asPath(parent).source})(?![\\w.-]*\\.\\w+["'\`])`, "i");
  const within = folder && { word: wholeWord(folder), path: asPath(RegExp.escape(folder)) };

  return (user, text) => {
    if (!text.includes(stemOf(path)) && !text.includes(folder ?? posix.basename(posix.dirname(path)))) return Use.none;
    const language = languageOf(user);
    const code = language ? codeOf(text, language) : text;
    if (language && language === own && language !== "shell" && language !== "other") {
      const imports = importsOf(code, language).filter((statement) => !within || within.word.test(statement));
      if (imports.some((statement) => stem.test(statement))) return Use.byName;
      return within && imports.length > 0 ? Use.byFolder : Use.none;
    }
    if (within && !within.path.test(code)) return Use.none;
    if (name.test(code)) return Use.byName;
    return !own && path.includes("/") && listed.test(code) ? Use.byFolder : Use.none;
  };
}
