import { plainPath, type VerifySpec } from "@runassay/core";
import { isWithin } from "@runassay/mesh";
import { type Outcome, succeeded, type Test } from "../outcome.ts";
import { followCommand } from "../trees/scripts.ts";
import { type Split, splitPatch } from "../trees/split.ts";
import { looksLikeTests } from "../trees/test-paths.ts";
import type { Tree } from "../trees/tree.ts";
import { failuresOf, passes, type Terms } from "./evidence.ts";
import { writtenIn } from "./names.ts";
import { ownModules } from "./own-modules.ts";
import { helpersOf, unreachedFiles } from "./unreached.ts";

function isAllowed({ allowTestChanges = [] }: VerifySpec, path: string): boolean {
  return allowTestChanges.some((entry) => isWithin(path, plainPath(entry)));
}

/** Takes the patch apart. The base's run tells which files hold tests, whatever they are called. */
export async function splitFor(spec: VerifySpec, base: Tree, patched: Tree, outcome: Outcome): Promise<Split> {
  const tests = [...outcome.tests.values()];
  // Examples in source and Rust's inline tests are put back part by part; a document of examples goes back whole.
  const inTestFiles = tests
    .filter(({ empty }) => !empty)
    .filter(({ inline, file = "" }) => (inline ? /\.(md|rst|txt)$/.test(file) : !file.endsWith(".rs")));
  const workdir = plainPath(spec.workdir);
  const variables = Object.entries(spec.env ?? {}).map((pair) => pair.join("="));
  return splitPatch(base, patched, {
    scripts: await followCommand(base, [...variables, ...spec.test], workdir),
    workdir,
    testFiles: new Set(inTestFiles.flatMap(({ file }) => file ?? [])),
    isAllowed: (path) => isAllowed(spec, path),
    examplesRun: tests.some(({ inline }) => inline),
  });
}

async function textsOf(paths: string[], ...trees: Tree[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const path of paths) texts.set(path, (await Promise.all(trees.map((tree) => tree.text(path)))).join("\n"));
  return texts;
}

export async function termsOf(spec: VerifySpec, split: Split, firstBase: Outcome): Promise<Terms> {
  const { base, code, patched, putBack, commandText } = split;
  const listed = await textsOf(
    (spec.allowTestChanges ?? []).map(plainPath).filter((path) => base.has(path)),
    base,
  );
  const allowed = await textsOf(
    [...patched.changes.keys()].filter((path) => isAllowed(spec, path)),
    base,
    patched,
  );
  const replaced = await textsOf(
    Object.keys(spec.hiddenTests ?? {}).filter((path) => base.has(path)),
    base,
  );
  const edited = await textsOf(
    putBack.filter((path) => base.has(path)),
    base,
  );
  // The base's tests, as far as they still bind.
  const binding = await base.with([
    ...code.changes.entries().filter(([path]) => allowed.has(path)),
    ...replaced.keys().map((path) => [path, null] as const),
  ]);
  const isOld = (test: Test): boolean => {
    const { file = "", path } = test;
    const text = edited.get(writtenIn(edited, test) ?? "");
    return text === undefined ? base.has(file) : text.includes(path.at(-1)?.replace(/\[.*/s, "") ?? "");
  };
  const unreached = await unreachedFiles(firstBase, binding, code);
  return {
    mayBeRewritten: (test) => edited.size > 0 && isOld(test),
    mustPass: spec.mustPass,
    lifted: (test) => (writtenIn(replaced, test) ? "hidden" : writtenIn(allowed, test) ? "allowed" : undefined),
    mayBeRenamed: (test) => (!!test.file && isAllowed(spec, test.file)) || writtenIn(listed, test) !== undefined,
    passedOnce: ({ id }) => passes(firstBase, id),
    unreached,
    helpers: await helpersOf(unreached, base),
    // Nothing is missing on both sides of a base that passes.
    ownerOf: succeeded(firstBase) && failuresOf(firstBase).length === 0 ? () => "environment" : await ownModules(split),
    putBack,
    patch: spec.patch,
    commandText,
    untested: !base.paths().some(looksLikeTests),
  };
}
