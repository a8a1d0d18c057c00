import { isUtf8 } from "node:buffer";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempDisposableSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { RunassayError } from "@runassay/core";
import { git, GitError, gitLine, type Repository } from "@runassay/engines/verify/workspace/tree/git";
import type { Untracked } from "./untracked.ts";

/** The git checkout that the command was started in. Nothing here writes to it or to its `.git`. */
export interface Checkout extends Repository {
  base: string;
  indexFile: string;
}

export const badUsage = (message: string): RunassayError => new RunassayError("INVALID_INPUT", message);

function explain(say: (complaint: string) => string): (cause: unknown) => never {
  return (cause) => {
    throw cause instanceof GitError ? badUsage(say(cause.message)) : cause;
  };
}

export async function openCheckout(ref: string): Promise<Checkout> {
  const present = { cwd: process.cwd(), env: process.env };
  const finding = [
    gitLine(present, "rev-parse", "--show-toplevel", "--git-path", "index").catch(
      explain(
        (complaint) => `verify works in a git checkout; elsewhere, use "runassay run" with a manifest. ${complaint}`,
      ),
    ),
    gitLine(present, "rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`).catch(
      explain(() =>
        ref === "HEAD"
          ? "This repository has no commit yet. Commit the code as it was before the change."
          : `--base: ${JSON.stringify(ref)} is no commit here. Check the name; in a shallow clone, fetch it first.`,
      ),
    ),
  ] as const;
  await Promise.allSettled(finding);
  const [cwd = "", index = ""] = (await finding[0]).split("\n");
  return { cwd, env: process.env, base: await finding[1], indexFile: resolve(index) };
}

/** The work tree's difference from the base, new files included. The index that it needs is a copy. */
export async function workTreePatch(
  checkout: Checkout,
  { hasNewFiles, leftOut }: Untracked,
  hidden: string[],
): Promise<string> {
  using scratch = mkdtempDisposableSync(join(tmpdir(), "runassay-"));
  const [index, objects, attributes] = [
    join(scratch.path, "index"),
    join(scratch.path, "objects"),
    join(scratch.path, "attributes"),
  ];
  const copy = { ...checkout, env: { ...checkout.env, GIT_INDEX_FILE: index } };
  const without = (paths: string[]): string[] => ["--", ".", ...paths.map((path) => `:(exclude,literal)${path}`)];
  if (existsSync(checkout.indexFile)) {
    // Git trusts an entry only if it is older than the index, so the copy must not look newer.
    const { mtime } = statSync(checkout.indexFile);
    copyFileSync(checkout.indexFile, index);
    utimesSync(index, mtime, Math.floor(mtime.getTime() / 1000));
  }
  if (hasNewFiles) {
    mkdirSync(objects);
    const settings = ["-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];
    const adding = { ...copy, env: { ...copy.env, GIT_OBJECT_DIRECTORY: objects } };
    await git(adding, ...settings, "add", "--intent-to-add", ...without(leftOut));
  }
  const options = ["-p", "--binary", "--find-renames", "--ignore-submodules=dirty", checkout.base, ...without(hidden)];
  let patch = await git(copy, "-c", "core.quotePath=true", "diff-index", ...options);
  if (!isUtf8(patch)) {
    // A patch is text, so a file in another encoding goes as binary.
    writeFileSync(attributes, "* -diff\n");
    patch = await git(copy, "-c", `core.attributesFile=${attributes}`, "diff-index", ...options);
  }
  if (!isUtf8(patch))
    throw badUsage("A changed file is not UTF-8, and .gitattributes has git diff it as text. Mark it -diff there.");
  const submodule = /^\+\+\+ b\/(.*)\n@@.*\n(?:-Subproject commit \w+\n)?\+Subproject commit \w+$/m.exec(
    String(patch),
  )?.[1];
  if (submodule)
    throw badUsage(
      `The change moves the submodule ${submodule}, which a patch cannot carry. Verify inside it instead.`,
    );
  return String(patch);
}
