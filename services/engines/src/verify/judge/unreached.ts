import { posix } from "node:path";
import type { Outcome, Test } from "../outcome.ts";
import type { Tree } from "../trees/tree.ts";
import { failuresOf } from "./evidence.ts";

/** The module path of each go.mod in a tree, with its folder. */
export async function goModules(tree: Tree): Promise<{ name: string; folder: string }[]> {
  const modules = [];
  for (const path of tree.paths().filter((each) => posix.basename(each) === "go.mod")) {
    const name = /^module\s+"?([^\s"]+)/m.exec(await tree.text(path))?.[1];
    if (name) modules.push({ name, folder: posix.dirname(path) });
  }
  return modules;
}

/** For each file, package or build that failed as a whole on the base: the files behind it, with their text in `tree`. */
export async function unreachedFiles(base: Outcome, tree: Tree): Promise<Map<string, Map<string, string>>> {
  const unreached = new Map<string, Map<string, string>>();
  const failures = failuresOf(base).filter(({ whole }) => whole);
  if (failures.length === 0) return unreached;
  const modules = await goModules(tree);
  const compiled = tree.paths().filter((path) => /\.rs$|_test\.go$/.test(path));
  const isPartOf = (path: string, unit: string): boolean =>
    path.endsWith(".rs")
      ? `/${path}`.endsWith(`/${unit}`)
      : modules.some(({ name, folder }) => posix.join(name, posix.relative(folder, posix.dirname(path))) === unit);
  for (const { id, file = "", unbuilt = [] } of failures) {
    const paths = tree.has(file) ? [file] : compiled.filter((path) => unbuilt.some((unit) => isPartOf(path, unit)));
    const files = new Map<string, string>();
    for (const path of paths) files.set(path, await tree.text(path));
    unreached.set(id, files);
  }
  return unreached;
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
