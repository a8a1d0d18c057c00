import { posix } from "node:path";
import { foldersOf } from "@runassay/core";
import { languageOf, withoutComments } from "../reading/syntax.ts";
import { graft } from "./regions.ts";
import type { Scripts } from "./scripts.ts";
import {
  dataFile,
  localTo,
  makefile,
  manifest,
  looseTestName,
  roleByPath,
  subjectOf,
  suggestiveFolder,
  testFileName,
  tooling,
} from "./test-paths.ts";
import type { Tree } from "./tree.ts";
import { Use, useOf } from "./uses.ts";

export interface Suite {
  scripts: Scripts;
  workdir: string;
  /** Files that the base's run found tests in, whatever their names. */
  testFiles: ReadonlySet<string>;
}

/** In a large tree, only this many files, the nearest, are searched for uses of a doubtful one. */
const searchedFiles = 1500;

const helpsTests = new RegExp(
  [
    /^(export +)?(async +)?(def|function|const|(pub(\([^)]{0,200}\))? +)?fn) +_?(assert|expect)[_A-Z]/,
    /^(import|from) +(pytest|unittest)\b|["'](node:test|vitest|chai|@jest\/globals)["']/,
    /\bassert\.\w*[eE]qual\(\w+, *\w+[,)]|\bassert (actual|got|result) == (expected|want)\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "m",
);
const definesFunctions = /\b(def|function|func|fn|class) |=>/;

const assertionsIn = (code: string): Set<string> => new Set(code.match(/\b(assert\b|raise AssertionError).*/g));

/** Why a changed file may belong to the tests. `likely` ones do unless the source uses them; `possible` ones if only tests do. */
async function suspicion(
  path: string,
  role: ReturnType<typeof roleByPath>,
  base: Tree,
  patched: Tree,
  isSubject: boolean,
): Promise<"sure" | "likely" | "possible" | undefined> {
  const language = languageOf(path);
  if (role === "likely" && !(isSubject && !suggestiveFolder(path)?.sure)) return "likely";
  if (manifest.test(path) || isSubject) return undefined;
  if (!language) return role || dataFile.test(path) || !posix.extname(path) ? "possible" : undefined;
  const codeIn = async (tree: Tree): Promise<string> =>
    withoutComments(graft(path, { code: await tree.text(path), tests: "" }, false), language);
  const before = await codeIn(base);
  if (language === "go") return /\btesting\.(T|B|TB)\b/.test(before) ? "sure" : undefined;
  // A table of cases defines no functions, where a module that happens to be called "vectors" does.
  if (role && !(/^(cases|vectors)\./.test(posix.basename(path)) && definesFunctions.test(before))) return "possible";
  // Only its use tells a Rust module of helpers from one of source.
  if (language === "rust" && !/(^|\/)(lib|main|build)\.rs$/.test(path)) return "possible";
  const weakened =
    !/(^|\/)(src|lib)\//.test(path) && !assertionsIn(before).isSubsetOf(assertionsIn(await codeIn(patched)));
  return weakened || helpsTests.test(before) ? "possible" : undefined;
}

/** Which of the paths that a patch changes belong to the tests: test files, helpers, data, scripts and settings. */
export async function testSidePaths(
  base: Tree,
  patched: Tree,
  { scripts, workdir, testFiles }: Suite,
): Promise<Set<string>> {
  const local = (path: string): string => localTo(workdir, path);
  const roleOf = (path: string): ReturnType<typeof roleByPath> =>
    testFiles.has(path) || scripts.paths.has(path) || (makefile.test(path) && /\bmake\b/.test(scripts.text))
      ? "tests"
      : roleByPath(local(path), !base.has(path));
  const all = [...base.base.paths.union(new Set(patched.changes.keys()))];

  const subjects = new Set(all.filter((path) => testFileName.test(path)).map(subjectOf));
  const plainNames = new Set(
    all.filter((path) => languageOf(path) && !roleOf(path)).map((path) => posix.parse(path).name),
  );

  /** Whether a test file is named after this file, and after no plainer one of the same name. */
  function isSubject(path: string): boolean {
    const { name } = posix.parse(path);
    return languageOf(path) !== undefined && subjects.has(name) && !(roleOf(path) && plainNames.has(name));
  }

  const testSide = new Set<string>();
  const doubtful = new Map<string, { likely: boolean; use: ReturnType<typeof useOf>; source: number; tests: number }>();
  for (const path of patched.changes.keys()) {
    const role = roleOf(path);
    const onlyByName =
      looseTestName.test(path) &&
      !testFiles.has(path) &&
      !scripts.paths.has(path) &&
      !/node_modules|site-packages/.test(path);
    const found = onlyByName
      ? "likely"
      : role === "tests"
        ? "sure"
        : await suspicion(path, role, base, patched, isSubject(path));
    if (found === "sure") testSide.add(path);
    else if (found) {
      const use = useOf(path, found === "likely" ? suggestiveFolder(local(path))?.name : undefined);
      doubtful.set(path, { likely: found === "likely", use, source: Use.none, tests: use("", scripts.text) });
    }
  }
  if (doubtful.size === 0) return testSide;

  const near = new Set(doubtful.keys().flatMap(foldersOf));
  const users = all
    .filter(
      (path) =>
        (languageOf(path) !== undefined || manifest.test(path) || roleOf(path) === "tests") && !path.endsWith(".snap"),
    )
    .map((path) => ({
      path,
      rank: patched.changes.has(path) ? Infinity : foldersOf(path).filter((folder) => near.has(folder)).length,
    }))
    .toSorted((a, b) => b.rank - a.rank || 0)
    .slice(0, searchedFiles);
  for (const { path: user } of users) {
    const ofTests =
      testSide.has(user) || /^(tests|likely)$/.test(roleOf(user) ?? "") || (roleOf(user) && !user.endsWith(".rs"));
    if (!ofTests && tooling.test(local(user))) continue;
    const before = await base.text(user);
    const after = patched.changes.has(user) ? await patched.text(user) : before;
    for (const [path, seen] of doubtful) {
      if (path === user || seen.source === Use.byName) continue;
      // What the base says decides for its own files: a patch can't make a fixture source by reading it.
      const text = base.has(path) || ofTests ? before : after;
      const use = seen.use(user, text);
      const bySource = use && !ofTests ? seen.use(user, graft(user, { code: text, tests: "" }, false)) : Use.none;
      seen.source = Math.max(seen.source, bySource);
      if (use > bySource) seen.tests = Math.max(seen.tests, use);
    }
  }
  for (const [path, { likely, source, tests }] of doubtful) {
    const needed = likely && suggestiveFolder(local(path))?.sure ? Use.byName : Use.byFolder;
    if (tests > source || (likely && source < needed)) testSide.add(path);
  }
  return testSide;
}
