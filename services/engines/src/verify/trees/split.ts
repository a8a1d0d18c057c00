import { posix } from "node:path";
import { fileFolderClash, foldersOf } from "@runassay/core";
import { PatchError } from "../findings.ts";
import { languageOf } from "../reading/syntax.ts";
import type { TreeFile } from "../workspace/workspace.ts";
import { followMoves, movesIn } from "./imports.ts";
import { graft } from "./regions.ts";
import { type Suite, testSidePaths } from "./roles.ts";
import { manifest } from "./test-paths.ts";
import { textFile, type Tree } from "./tree.ts";

/** A patch, taken apart into its source and its tests. */
export interface Split {
  base: Tree;
  /** The patched source under the base's tests. */
  code: Tree;
  patched: Tree;
  /** The patch's tests on the base's source. */
  newTests: Tree;
  /** The changed files that are source, wholly or in part. */
  sourcePaths: string[];
  /** The files in which `code` differs from `patched`. */
  putBack: string[];
  /** The test command with its variables, and the scripts that it leads to. */
  commandText: string;
  workdir: string;
}

const linesOf = (text: string): Set<string> =>
  new Set(
    text
      .split("\n")
      .map((line) => line.trim())
      .filter((line) => line.length > 3),
  );

/** For each source file that the patch adds, the deleted one that it mostly consists of, if any. */
async function predecessors(base: Tree, patched: Tree, paths: string[]): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  const code = paths.filter((path) => languageOf(path));
  const gone = code.filter((path) => !patched.has(path));
  const added = code.filter((path) => !base.has(path));
  if (gone.length * added.length > 10_000) return found;
  for (const old of gone) {
    const lines = linesOf(await base.text(old));
    let best = { path: "", shared: lines.size / 2 };
    for (const path of added.filter((each) => posix.extname(each) === posix.extname(old) && !found.has(each))) {
      const shared = lines.intersection(linesOf(await patched.text(path))).size;
      if (shared > best.shared) best = { path, shared };
    }
    if (best.path) found.set(best.path, old);
  }
  return found;
}

/** `like` if the text is still its `original`, and otherwise a regular file. */
const edited = (text: string, original: string | undefined, like: TreeFile): TreeFile =>
  text === original ? like : textFile(text, like.mode === "100755" ? like.mode : "100644");

export async function splitPatch(
  base: Tree,
  patched: Tree,
  { isAllowed, examplesRun, ...suite }: Suite & { isAllowed: (path: string) => boolean; examplesRun: boolean },
): Promise<Split> {
  const testSide = await testSidePaths(base, patched, suite);
  const sourcePaths = [...patched.changes.keys()].filter((path) => !testSide.has(path));

  const renamedFrom = await predecessors(base, patched, sourcePaths);
  const moves = movesIn(await base.with(patched.changes.entries().filter(([path]) => !testSide.has(path))));
  const code = new Map<string, TreeFile | null>();
  const tests = new Map<string, TreeFile | null>();

  const folders = new Set([".", ...patched.paths().flatMap(foldersOf)]);

  for (const [path, file] of patched.changes) {
    const old = await base.read(path);
    if (testSide.has(path)) {
      const [before, after] = [await base.text(path), await patched.text(path)];
      tests.set(path, file);
      if (isAllowed(path)) code.set(path, file);
      else if (old && file) code.set(path, edited(followMoves(path, { before, after }, moves), before, old));
      continue;
    }
    const before = (await base.followed(renamedFrom.get(path) ?? path)) ?? "";
    const after = await patched.followed(path);
    // A new manifest belongs to a new package, which has no settings to go back to.
    const keep = isAllowed(path) || (!before && posix.basename(path) === "Cargo.toml");
    const grafted = graft(path, { code: after ?? "", tests: before }, examplesRun);
    if (keep || !(languageOf(path) ?? manifest.test(path))) code.set(path, file);
    // A link that leaves the tree could lead to any tests or settings, so it does not stay.
    else if (file) code.set(path, edited(grafted, after, file));
    else {
      // A manifest's settings bind while its folder is there. Inline tests that go with their file are missed in the run.
      const binds = grafted && manifest.test(path) && folders.has(posix.dirname(path));
      code.set(path, binds ? textFile(grafted) : null);
    }
    if (old && after !== undefined)
      tests.set(path, edited(graft(path, { code: before, tests: after }, examplesRun), before, old));
  }

  const codeTree = await base.with(code);
  const clash = fileFolderClash(codeTree.paths());
  if (clash) {
    const message =
      "The patch swaps a file and a folder that hold tests, so they can't be put back. List the path in allowTestChanges.";
    throw new PatchError("EXPECTATION_REWRITTEN", message, clash);
  }
  const newTests = await base.with(tests);
  const putBack = [...patched.changes].filter(([path, file]) => code.get(path) !== file).map(([path]) => path);
  return {
    base,
    code: codeTree,
    patched,
    newTests: testSide.size > 0 && fileFolderClash(newTests.paths()) ? base : newTests,
    sourcePaths,
    putBack,
    commandText: suite.scripts.text,
    workdir: suite.workdir,
  };
}
