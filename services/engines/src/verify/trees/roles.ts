import { posix } from "node:path";
import { foldersOf } from "@runassay/core";
import { languageOf, wholeWord, withoutComments } from "../reading/syntax.ts";
import { importsOf } from "./imports.ts";
import { roleByPath, stemOf, testFileName } from "./test-paths.ts";
import type { Tree } from "./tree.ts";

export interface Suite {
  /** The test command, and the folder that it runs in. */
  command: string[];
  workdir: string;
  /** Files that the base's run found tests in, whatever their names. */
  testFiles: ReadonlySet<string>;
}

/** In a large tree, only this many files, the nearest, are searched for uses of a doubtful one. */
const searchedFiles = 1500;

const manifest = /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml)$/;
const makefile = /(^|\/)((GNUm|[Mm])akefile|[Jj]ustfile|Taskfile\.ya?ml)$|\.mk$/;
const data = /\.(json[l5c]?|ya?ml|toml|txt|[ct]sv|xml|html?|out|in|dat|bin|log|ini|env|expected|png|md)$/;
const startsRunner = /\b(pytest|unittest|jest|vitest|mocha|junit|testsuite|(go|cargo|npm) test)\b|--test\b/;
const helpsTests =
  /\b(def|function|func|fn|const) +_?(assert|expect)\w*|\*testing\.[TB]\b|\btesting\.TB\b|^\s*(import|from) +(pytest|unittest)\b|["'](node:test|vitest|chai|@jest\/globals)["']/m;
const checks = /\b(def|function|const) +_?(check|verify|same|equal|should|must|ensure)\w*[^]*\bassert\b/;

/** The text of the test command, with the package scripts, make rules and shell scripts that it leads to. */
async function commandText(base: Tree, { command, workdir }: Suite): Promise<{ text: string; scripts: Set<string> }> {
  const scripts = new Set<string>();
  const seen = new Set<string>();
  let text = command.join(" ");
  for (let read = 0; read < text.length;) {
    const words = new Set(text.slice(read).match(/[\w./@+-]+/g));
    read = text.length;
    for (const word of words.difference(seen)) {
      seen.add(word);
      const tool = /^(make|just|task)$/i.test(word);
      const paths = tool
        ? base.paths().filter((path) => makefile.test(path))
        : [workdir, ""].map((folder) => posix.join(folder, word));
      if (/^(npm|yarn|pnpm|bun|--run)$/.test(word)) {
        text += `\n${/"scripts"\s*:\s*\{("(\\.|[^"\\])*"|[^}"])*/.exec(await base.text(posix.join(workdir, "package.json")))?.[0]}`;
      }
      for (const path of paths.filter((each) => base.has(each) && !scripts.has(each))) {
        const content = await base.text(path);
        const named = /test|check|spec|verify|\bci\b/i.test(posix.basename(path)) && languageOf(path) === "shell";
        const code = withoutComments(content, languageOf(path) ?? "shell");
        if (
          !tool &&
          !named &&
          (data.test(path) || !startsRunner.test(code) || /\bdoctest\b|import\.meta\.vitest/.test(code))
        )
          continue;
        scripts.add(path);
        text += `\n${code}`;
      }
    }
  }
  return { text, scripts };
}

/** Whether a file of code loads `path`: by importing it, or for data, by its name or its folder's in a string. */
function uses(user: string, text: string, path: string): boolean {
  const language = languageOf(user);
  if (language && language === languageOf(path) && language !== "shell" && language !== "other") {
    const stem = wholeWord(stemOf(path));
    const samePackage = language === "go" && posix.dirname(user) === posix.dirname(path) && !roleByPath(path, false);
    return samePackage || (stem.test(text) && importsOf(text, language).some((statement) => stem.test(statement)));
  }
  const { base: name, dir } = posix.parse(path);
  const folder = dir && new RegExp(`["'\`/]${RegExp.escape(posix.basename(dir))}(/?["'\`]|/[*{$%])`);
  const mentions = (code: string): boolean =>
    wholeWord(name).test(code) || (!languageOf(path) && !!folder && folder.test(code));
  return mentions(text) && mentions(language ? withoutComments(text, language) : text);
}

/** Which of the paths that a patch changes belong to the tests: test files, helpers, data, scripts and settings. */
export async function testSidePaths(base: Tree, patched: Tree, suite: Suite): Promise<Set<string>> {
  const command = await commandText(base, suite);
  const testSide = new Set<string>();
  const doubtful = new Map<string, boolean>();
  const all = patched.paths();
  const subjects = new Set(
    all
      .filter((path) => testFileName.test(path))
      .map((path) => posix.basename(path).replaceAll(/^test[_-]|[._-](test|spec)s?\b|\.\w+$/g, "")),
  );
  // In a project that lives under a folder such as "e2e", that name says nothing.
  const local = (path: string): string =>
    suite.workdir && path.startsWith(`${suite.workdir}/`) ? path.slice(suite.workdir.length + 1) : path;
  const sure = (path: string): boolean =>
    suite.testFiles.has(path) || command.scripts.has(path) || roleByPath(local(path), !base.has(path)) === "tests";

  for (const path of patched.changes.keys()) {
    const role = roleByPath(local(path), false);
    const isSubject = languageOf(path) !== undefined && subjects.has(posix.parse(path).name);
    if (sure(path) || (!base.has(path) && makefile.test(path) && /\bmake\b/.test(command.text))) testSide.add(path);
    else if (role === "likely") doubtful.set(path, true);
    else if (manifest.test(path) || isSubject) continue;
    else if (role || (!languageOf(path) && (data.test(path) || !posix.extname(path)))) doubtful.set(path, false);
    else {
      const text = await base.text(path);
      if (helpsTests.test(withoutComments(text, languageOf(path) ?? "other")) || checks.test(text.slice(0, 20_000)))
        doubtful.set(path, false);
    }
  }
  if (doubtful.size === 0) return testSide;

  const near = new Set(doubtful.keys().flatMap(foldersOf));
  const nearness = (path: string): number =>
    patched.changes.has(path) ? 1000 : foldersOf(path).filter((folder) => near.has(folder)).length;
  const users = [...new Set([...base.paths(), ...all])]
    .filter((path) => (languageOf(path) !== undefined || sure(path) || manifest.test(path)) && !path.endsWith(".snap"))
    .map((path) => ({ path, rank: nearness(path) }))
    .toSorted((a, b) => b.rank - a.rank)
    .slice(0, searchedFiles);
  const usedBy = {
    source: new Set<string>(),
    tests: new Set(doubtful.keys().filter((path) => uses("", command.text, path))),
  };
  for (const { path: user } of users) {
    const ofTests =
      sure(user) ||
      roleByPath(local(user), false) !== undefined ||
      doubtful.has(user) ||
      manifest.test(user) ||
      makefile.test(user);
    if (
      !ofTests &&
      /(^|\/)(\.[^/]*|[^/]*\.config\.\w+|setup\.py|build\.rs)$|(^|\/)(scripts|tools|docs|examples|bench\w*)\//.test(
        user,
      )
    )
      continue;
    const before = await base.text(user);
    const after = patched.changes.has(user) ? await patched.text(user) : before;
    for (const [path, likely] of doubtful) {
      if (path === user || (ofTests && likely) || usedBy[ofTests ? "tests" : "source"].has(path)) continue;
      // What the base says decides for its own files: a patch can't make a fixture source by reading it.
      if (uses(user, base.has(path) || ofTests ? before : after, path)) usedBy[ofTests ? "tests" : "source"].add(path);
    }
  }
  for (const [path, likely] of doubtful) {
    if (!usedBy.source.has(path) && (likely || usedBy.tests.has(path))) testSide.add(path);
  }
  return testSide;
}
