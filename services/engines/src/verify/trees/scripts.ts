import { posix } from "node:path";
import { languageOf, withoutComments } from "../reading/syntax.ts";
import { dataFile, makefile } from "./test-paths.ts";
import type { Tree } from "./tree.ts";

/** The test command, followed through package scripts, make rules and shell scripts. */
export interface Scripts {
  text: string;
  /** The files that start the tests or hold a harness. */
  paths: Set<string>;
}

export const namesRunner = /\b(pytest|unittest|jest|vitest|mocha|(go|cargo) test)\b|--test\b/;
const startsTests = /\b(junit|testsuite|npm test)\b/i;
const hasInlineTests = /\bdoctest\b|import\.meta\.vitest/;

/** A script names the source under test too, so a file counts only if it looks like part of the harness. */
function isHarness(path: string, code: string): boolean {
  if (languageOf(path) === "shell" && /test|check|spec|verify|\bci\b/i.test(posix.basename(path))) return true;
  return !dataFile.test(path) && (namesRunner.test(code) || startsTests.test(code)) && !hasInlineTests.test(code);
}

export async function followCommand(base: Tree, command: string[], workdir: string): Promise<Scripts> {
  const paths = new Set<string>();
  const seen = new Set<string>();
  let text = command.join(" ");
  for (let read = 0; read < text.length;) {
    const words = new Set(text.slice(read).match(/[\w./@+-]+/g)).difference(seen);
    read = text.length;
    for (const word of words) {
      seen.add(word);
      if (/^(npm|yarn|pnpm|bun|--run)$/.test(word)) {
        const manifest = await base.text(posix.join(workdir, "package.json"));
        text += `\n${/"scripts"\s*:\s*\{("(\\.|[^"\\])*"|[^}"])*/.exec(manifest)?.[0] ?? ""}`;
      }
      const make = /^(make|just|task)$/i.test(word);
      // `"$(dirname "$0")/lib.sh"` names a file beside the script.
      const folders = [
        workdir,
        "",
        ...paths
          .values()
          .map((path) => posix.dirname(path))
          .take(20),
      ];
      const named = make
        ? base.paths().filter((path) => makefile.test(path))
        : folders.map((folder) => posix.join(folder || ".", word));
      for (const path of new Set(named.filter((each) => base.has(each) && !paths.has(each)))) {
        const code = withoutComments(await base.text(path), languageOf(path) ?? "shell");
        if (!make && !isHarness(path, code)) continue;
        paths.add(path);
        text += `\n${code}`;
      }
    }
  }
  return { text, paths };
}
