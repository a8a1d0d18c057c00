import { existsSync } from "node:fs";
import { join } from "node:path";
import { git, type Repository } from "@runassay/engines/verify/workspace/tree/git";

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

const split = (output: Buffer): string[] => String(output).split("\0").slice(0, -1);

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

async function submodulesOf(checkout: Repository): Promise<string[]> {
  if (!existsSync(join(checkout.cwd, ".gitmodules"))) return [];
  return split(await git(checkout, "ls-files", "-z", "--stage")).flatMap(
    (row) => /^160000 .*?\t([^]+)/.exec(row)?.[1] ?? [],
  );
}

/** Ignored build output is left behind on purpose: made from the work tree, it would carry the change into the base. */
export async function untrackedOf(checkout: Repository & { base: string }): Promise<Untracked> {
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
