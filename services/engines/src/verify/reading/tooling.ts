import { posix } from "node:path";
import { importsOf } from "../trees/imports.ts";
import { graft } from "../trees/regions.ts";
import { localTo, manifest, stemOf, subjectOf, testFileName, tooling } from "../trees/test-paths.ts";
import type { Tree } from "../trees/tree.ts";
import { languageOf, wholeWord, withoutComments } from "./syntax.ts";

/** The words of a text, each also without what follows a dot: "app.config.js" gives "app" and "app.config" too. */
function* namesIn(text: string): Generator<string> {
  for (const [word] of text.matchAll(/[\w-][\w.-]{0,200}/g)) {
    const parts = word.split(".");
    yield* parts;
    for (let end = 2; end <= parts.length; end++) yield parts.slice(0, end).join(".");
  }
}

/**
 * Those of the paths that are tooling, and that neither source nor tests load, even through other tooling.
 * Such files may speak of tests freely.
 */
export async function idleTooling(tree: Tree, paths: string[], workdir: string): Promise<Set<string>> {
  const isTooling = (path: string): boolean => tooling.test(localTo(workdir, path)) && !testFileName.test(path);
  if (!paths.some(isTooling)) return new Set();
  const all = tree.paths().filter((path) => languageOf(path) !== undefined || manifest.test(path));
  const tests = all.filter((path) => testFileName.test(path));
  const subjects = new Set(tests.map(subjectOf));
  const testedPackages = new Set(tests.filter((path) => path.endsWith(".go")).map((path) => posix.dirname(path)));

  const idle = new Set(all.filter(isTooling));
  const users = all.filter((path) => !idle.has(path));
  const wake = (isLoaded: (path: string) => boolean): void => {
    for (const path of idle) if (isLoaded(path) && idle.delete(path)) users.push(path);
  };
  wake((path) => subjects.has(stemOf(path)) || (path.endsWith(".go") && testedPackages.has(posix.dirname(path))));
  for (const path of paths.filter((each) => idle.has(each))) {
    const code = await tree.followed(path);
    const hasInlineTests = code !== undefined && graft(path, { code, tests: "" }, true) !== code;
    if (hasInlineTests) wake((each) => each === path);
  }
  for (const user of users) {
    const language = languageOf(user);
    const text = (await tree.followed(user)) ?? "";
    // A manifest's entry points load a file, and its scripts only start tools.
    const code = language ? withoutComments(text, language) : graft(user, { code: text, tests: "" }, false);
    const imports = language ? importsOf(code, language) : [];
    const imported = new Set(imports.flatMap((statement) => [...namesIn(/["'].*/.exec(statement)?.[0] ?? statement)]));
    const names = (file: string): boolean => code.includes(file) && wholeWord(file).test(code);
    wake((path) => (languageOf(path) === language && imported.has(stemOf(path))) || names(posix.basename(path)));
  }
  return idle;
}
