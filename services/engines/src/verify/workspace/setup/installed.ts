import { existsSync, globSync, lstatSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type SpecOf, toolchainOf } from "@runassay/core";
import { canonicalJson, isWithin, sha256Hex } from "@runassay/mesh";
import type { Ground } from "../commands.ts";
import { runPrepareStep } from "../prepare-step.ts";
import type { Key } from "../shelf.ts";
import { copiedProjects } from "../stage/borrowed.ts";
import { pack, unpack } from "../tree/archive.ts";
import { writeEntries } from "../tree/write.ts";
import { type Changes, WorkspaceError } from "../workspace.ts";
import { runSetup } from "./run.ts";

/** What `setup` adds to a tree. */
export interface Installed {
  /** Tells it from another installation. */
  id: string;
  /** Layers for the two volumes. */
  tree: string[];
  home: string[];
  pythonRoots: string[];
  /** Whether an earlier run made it. */
  cached: boolean;
}

const nothingInstalled: Installed = { id: "", tree: [], home: [], pythonRoots: [], cached: false };

function digestOf(changes: Changes): string {
  return sha256Hex(
    canonicalJson(
      Object.fromEntries([...changes].map(([path, file]) => [path, file && [file.mode, sha256Hex(file.content)]])),
    ),
  );
}

function describe(folder: string, treePlace: string): Pick<Installed, "tree" | "home" | "pythonRoots"> {
  const layer = (name: string): string[] =>
    lstatSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory() ? [join(folder, name)] : [];
  const real = realpathSync(folder);
  const sitePackages = globSync("{home/.local,tree/{*,.*},tree/*/{*,.*}}/lib/python3*/site-packages", { cwd: folder })
    .map((path) => join(folder, path))
    .filter((path) => existsSync(path) && isWithin(realpathSync(path), real));
  return { tree: layer("tree"), home: layer("home"), pythonRoots: copiedProjects(sitePackages, treePlace) };
}

/** Runs `setup` on the base with these changes, unless the tenant has done so before. */
export async function obtainInstalled(ground: Ground<SpecOf<"verify">>, changes: Changes): Promise<Installed> {
  const { site, stage, base, spec } = ground;
  const { job } = site;
  const { setup, workdir, env } = spec;
  if (!setup) return nothingInstalled;
  // Without a sandbox the tree's place differs from run to run, and so nothing is reused.
  const key: Key = [
    "installed",
    job.tenant,
    base.gitTree,
    digestOf(changes),
    setup,
    workdir,
    env,
    stage.toolchain,
    stage.places.tree,
  ];
  const name = changes.size > 0 ? "setup-after-patch" : "setup";
  const unpackInto = (folder: string, digest: string): Promise<unknown> =>
    writeEntries(folder, unpack(job.read(digest)), job);
  let cached = true;
  async function fill(folder: string): Promise<unknown> {
    if (site.inPod && (await site.blobs.find(key, (digest) => unpackInto(folder, digest)))) return;
    cached = false;
    job.progress(changes.size > 0 ? "Running setup with the patch" : "Running setup");
    if (!site.inPod) return writeEntries(folder, await runSetup(ground, changes, name), job);
    const { digest: archive } = await job.store(pack(base.entriesWith(changes)));
    const step = { step: "setup" as const, toolchain: toolchainOf(spec), archive, setup: setup ?? [], workdir, env };
    const { digest } = await runPrepareStep(job, name, step);
    await site.blobs.remember(key, digest);
    return unpackInto(folder, digest);
  }
  const folder = await site.folders.obtain(key, fill).catch((error: unknown) => {
    if (changes.size === 0 || !(error instanceof WorkspaceError) || error.finding.code !== "SETUP_FAILED") throw error;
    throw new WorkspaceError({
      code: "PATCH_BREAKS_SETUP",
      message: `Setup works on the base, and not with the patch. ${error.message}`,
    });
  });
  return { id: sha256Hex(canonicalJson(key)), cached, ...describe(folder, stage.places.tree) };
}
