import { posix } from "node:path";
import type { Outcome, Test } from "../outcome.ts";
import { languageOf } from "../reading/syntax.ts";
import { importsOf } from "../trees/imports.ts";
import { looksLikeTests, stemOf } from "../trees/test-paths.ts";
import { Tree } from "../trees/tree.ts";
import { failuresOf, type Terms } from "./evidence.ts";
import { rewiresRust } from "./rust-wiring.ts";

/** The module path of each go.mod in a tree, with its folder. */
export async function goModules(tree: Tree): Promise<{ name: string; folder: string }[]> {
  const modules = [];
  for (const path of tree.paths().filter((each) => posix.basename(each) === "go.mod")) {
    const name = /^module\s+"?([^\s"]+)/m.exec(await tree.text(path))?.[1];
    if (name) modules.push({ name, folder: posix.dirname(path) });
  }
  return modules;
}

/** Rust files that are no part of the project's own build. */
const isForeign = /(^|\/)(vendor|testdata|fixtures|target|examples|benches)\//;

/** For each file, package or build that failed as a whole on the base: the files behind it, with their text in `tree`. */
export async function unreachedFiles(base: Outcome, tree: Tree, code: Tree): Promise<Map<string, Map<string, string>>> {
  const unreached = new Map<string, Map<string, string>>();
  const failures = failuresOf(base).filter(({ whole }) => whole);
  if (failures.length === 0) return unreached;
  const modules = await goModules(tree);
  const compiled = tree.paths().filter((path) => /\.rs$|_test\.go$/.test(path));
  const isPartOf = (path: string, unit: string): boolean =>
    path.endsWith(".rs")
      ? `/${path}`.endsWith(`/${unit}`)
      : modules.some(({ name, folder }) => posix.join(name, posix.relative(folder, posix.dirname(path))) === unit);
  // Cargo stops at its first errors, and names no others. A patch that leaves the build's shape alone can hide none of them.
  const anyRust = await rewiresRust(new Tree(code.base), code);
  for (const { id, file = "", path: name, unbuilt } of failures) {
    const isBehind = (path: string): boolean =>
      (anyRust && name.length === 0 && path.endsWith(".rs") && !isForeign.test(path)) ||
      !!unbuilt?.some((unit) => isPartOf(path, unit));
    const paths = tree.has(file) ? [file] : unbuilt ? compiled.filter(isBehind) : [];
    const files = new Map<string, string>();
    for (const path of paths) files.set(path, await tree.text(path));
    unreached.set(id, files);
  }
  return unreached;
}

/** For each entry of `unreached`: the text of the tests' own files that its files import, directly or not. */
export async function helpersOf(unreached: Terms["unreached"], tree: Tree): Promise<Map<string, string[]>> {
  const helpers = new Map<string, string[]>();
  if (unreached.size === 0) return helpers;
  const byStem = Map.groupBy(
    tree.paths().filter((path) => languageOf(path) && looksLikeTests(path)),
    stemOf,
  );
  for (const [id, files] of unreached) {
    const texts = new Map(files);
    for (const [path, text] of texts) {
      const words = importsOf(text, languageOf(path) ?? "other").flatMap(
        (statement) => statement.match(/[\w-]+/g) ?? [],
      );
      for (const helper of words.flatMap((word) => byStem.get(word) ?? [])) {
        if (!texts.has(helper)) texts.set(helper, await tree.text(helper));
      }
    }
    helpers.set(id, [...texts.values().drop(files.size)]);
  }
  return helpers;
}

/** Whether tests have run from each Go package and Rust file among these that defines some. */
export function allReached(files: ReadonlyMap<string, string>, tests: Test[]): boolean {
  return files.entries().every(([path, text]) => {
    if (path.endsWith(".go")) {
      // A build constraint may keep a file's tests out of every run.
      const defines = /^func Test(?!Main\b)/m.test(text) && !/^\/\/go:build /m.test(text);
      return !defines || tests.some(({ file }) => file === posix.dirname(path));
    }
    const functions = text.matchAll(/^[ \t]*#\[(?:\w+::)*test\b[^{]{0,300}?\bfn +(\w+)/gm);
    const names = new Set(functions.map(([, name]) => name));
    // Crates may share a test's name, and a file in tests/ is a crate of its own.
    const isCrate = posix.basename(posix.dirname(path)) === "tests" && !/(^|\/)src\//.test(path);
    return (
      names.size === 0 ||
      tests.some((test) => names.has(test.path.at(-1)) && (!isCrate || test.file === path || test.path.length > 1))
    );
  });
}
