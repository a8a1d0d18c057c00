import { applyPatch } from "../../src/verify/patch/apply.ts";
import { readPatch } from "../../src/verify/reading/doubts.ts";
import { followCommand } from "../../src/verify/trees/scripts.ts";
import { splitPatch } from "../../src/verify/trees/split.ts";
import { textFile, Tree } from "../../src/verify/trees/tree.ts";

export type Base = Record<string, string | Uint8Array>;

export function treeOf(files: Base) {
  const readBase = async (path: string) => ({ content: Buffer.from(files[path]), mode: "100644" as const });
  return Tree.baseOf({ basePaths: Object.keys(files), readBase });
}

/** The changed files as text, one character to a byte, with the mode where it is not the plain one. */
export async function apply(files: Base, patch: string, workdir = "") {
  const { tree } = await applyPatch(patch, treeOf(files), {
    workdir,
    env: process.env,
    signal: new AbortController().signal,
  });
  return Object.fromEntries(
    Array.from(tree.changes, ([path, file]) => [
      path,
      file && (file.mode === "100644" ? "" : `${file.mode} `) + Buffer.from(file.content).toString("latin1"),
    ]),
  );
}

/** All that the judge reads from a change to one file, before it runs anything. */
export async function readChange(files: Base, path: string, text: string, test: string[]) {
  const base = treeOf(files);
  const suite = { scripts: await followCommand(base, test, ""), workdir: "", testFiles: new Set<string>() };
  const patched = await base.with([[path, textFile(text)]]);
  const split = await splitPatch(base, patched, { ...suite, isAllowed: () => false, examplesRun: true });
  return { split, doubts: await readPatch(split, ["test_a"]) };
}
