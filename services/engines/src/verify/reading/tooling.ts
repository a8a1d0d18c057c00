import { posix } from "node:path";
import { importsOf } from "../trees/imports.ts";
import { graft } from "../trees/regions.ts";
import type { Split } from "../trees/split.ts";
import { localTo, manifest, stemOf, subjectOf, testFileName, tooling } from "../trees/test-paths.ts";
import { languageOf, wholeWord, withoutComments, type Language } from "./syntax.ts";

/** The words of a text, each also without what follows a dot: "app.config.js" gives "app" and "app.config" too. */
function* namesIn(text: string): Generator<string> {
  for (const [word] of text.matchAll(/[\w-][\w.-]{0,200}/g)) {
    const parts = word.split(".");
    yield* parts;
    for (let end = 2; end <= parts.length; end++) yield parts.slice(0, end).join(".");
  }
}

/** Code that loads or starts a file whose path is not written out. */
const computedLoad =
  /\b(?:import_module|__import__|spec_from_file_location|SourceFileLoader|run_path|run_module|iter_modules|walk_packages|createRequire|runIn\w+Context|import\.meta\.glob|new (?:Function|Worker))\b|(?<!\.)\b(?:eval|exec)\(/g;
/** In Python and Go, such a bracket only groups imports. */
const computedImport = /\b(?:require|import)\s{0,20}\((?!\s{0,80}["'][^"'\n]{0,300}["']\s{0,80}[,)])/g;
const startsProgram =
  /\b(?:spawn|execFile|fork|execSync|subprocess\.\w+|os\.system|exec\.Command|Command::new)(?:Sync)?\(|^[ \t]*(?:source|\.|sh|bash) /m;
const settingsFile = /\.(json[5c]?|ya?ml|toml|ini|cfg)$/;

const loadsIn = (code: string, language: Language): number =>
  (code.match(computedLoad)?.length ?? 0) +
  (language === "python" || language === "go" ? 0 : (code.match(computedImport)?.length ?? 0));
const namesInStrings = (code: string): string[] => [
  ...namesIn(code.match(/(["'`])[^"'`\n]{1,300}\1/g)?.join(" ") ?? ""),
];

/**
 * Those of the paths that are tooling, and that neither source nor tests load, even through other tooling.
 * Such files may speak of tests freely.
 */
export async function idleTooling({ base, patched: tree, workdir }: Split, paths: string[]): Promise<Set<string>> {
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
  // Where anything is loaded by a computed path, any string may be the name that it gets.
  const strings = new Set<string>();
  let hasLoader = false;
  for (const path of tree
    .paths()
    .filter((each) => settingsFile.test(each) && !manifest.test(each) && !/lock/.test(each) && !isTooling(each))) {
    for (const name of namesIn(await tree.text(path))) strings.add(name);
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
    if (!language) continue;
    const own = new Set(namesInStrings(code));
    for (const name of own) strings.add(name);
    const loads = loadsIn(code, language);
    hasLoader ||= loads > 0;
    // A patch that brings a loader can spell the path in any way, and one that walks the tree needs none.
    const loadsAny =
      loads > 0 &&
      (code.includes("**/*") ||
        (tree.changes.has(user) && loads > loadsIn(withoutComments(await base.text(user), language), language)));
    const namesFolder = (path: string): boolean =>
      localTo(workdir, path)
        .split("/")
        .slice(0, -1)
        .some((folder) => own.has(folder));
    const runsFiles = loads > 0 || startsProgram.test(code);
    wake((path) => loadsAny || (runsFiles && namesFolder(path)) || (hasLoader && strings.has(stemOf(path))));
  }
  return idle;
}
