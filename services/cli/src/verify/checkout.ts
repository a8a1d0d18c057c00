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

/** The git checkout that the command was started in. Nothing here writes to it or to its `.git`. */
export interface Checkout extends Repository {
  base: string;
  indexFile: string;
}

/** What git does not track, by paths in the tree. */
export interface Untracked {
  /** Installed packages, which both trees borrow. */
  installed: string[];
  submodules: string[];
  /** Whether there are files that belong in the patch. */
  hasNewFiles: boolean;
  /** Paths that git does not ignore, and that the patch must not take in. */
  leftOut: string[];
}

export const badUsage = (message: string): RunassayError => new RunassayError("INVALID_INPUT", message);

function explain(say: (complaint: string) => string): (cause: unknown) => never {
  return (cause) => {
    throw cause instanceof GitError ? badUsage(say(cause.message)) : cause;
  };
}

const split = (output: Buffer): string[] => String(output).split("\0").slice(0, -1);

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

/** Folders that package managers fill, wherever they are. */
const installed =
  /^(.*?(?:^|\/)(?:node_modules|__pypackages__|[^/]+\.egg-info))(?:\/|$)|^(.+)\/(?:pyvenv\.cfg$|conda-meta\/)/;
/** What they write that counts as installed only if git ignores it. */
const installedIfIgnored = /(^|\/)(vendor\/|\.pnp\.[\w.]+|\.yarn\/([\w-]+\/)?|_version\.py)$/;
/** Caches that a run of the tests leaves, and a data folder of ours, which holds the signing key. */
const litter = /^(.*?(?:^|\/)__pycache__)\/|^(.+)\/(?:CACHEDIR\.TAG|runassay\.db)$/;

function folderIn(pattern: RegExp, path: string): string[] {
  const [, one, other] = pattern.exec(path) ?? [];
  const folder = one ?? other;
  return folder ? [folder] : [];
}

async function submodulesOf(checkout: Checkout): Promise<string[]> {
  if (!existsSync(join(checkout.cwd, ".gitmodules"))) return [];
  return split(await git(checkout, "ls-files", "-z", "--stage")).flatMap(
    (row) => /^160000 .*?\t([^]+)/.exec(row)?.[1] ?? [],
  );
}

/** Ignored build output is left behind on purpose: made from the work tree, it would carry the change into the base. */
export async function untrackedOf(checkout: Checkout): Promise<Untracked> {
  const options = [
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignored=matching",
    "--ignore-submodules",
  ];
  const rows = split(await git(checkout, "-c", "core.fsmonitor=false", "status", ...options));
  const marked = (mark: string): string[] => rows.filter((row) => row.startsWith(mark)).map((row) => row.slice(3));
  const [ignored, fresh] = [marked("!!"), marked("??")];
  const isEnvironment = (path: string): boolean =>
    ["pyvenv.cfg", "conda-meta"].some((mark) => existsSync(join(checkout.cwd, path, mark)));
  const whole = ignored
    .filter((path) => installedIfIgnored.test(path) || isEnvironment(path))
    .map((path) => path.replace(/\/$/, ""));
  const found = [...new Set([...whole, ...[...ignored, ...fresh].flatMap((path) => folderIn(installed, path))])];
  // A node_modules that the base tracks is a fixture, or vendored.
  const tracked =
    found.length > 0
      ? split(await git(checkout, "--literal-pathspecs", "ls-tree", "-z", "--name-only", checkout.base, "--", ...found))
      : [];
  const outermost = found.filter(
    (path) => !tracked.includes(path) && !found.some((other) => path.startsWith(`${other}/`)),
  );
  // A name that ends with a slash is another repository.
  const repositories = fresh.filter((path) => path.endsWith("/"));
  const apart = [
    ...outermost,
    ...new Set(fresh.flatMap((path) => folderIn(litter, path))),
    ...repositories.map((path) => path.slice(0, -1)),
  ];
  const leftOut = apart.filter((folder) => fresh.some((path) => `${path}/`.startsWith(`${folder}/`)));
  return { installed: outermost, submodules: await submodulesOf(checkout), hasNewFiles: fresh.length > 0, leftOut };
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
