import { limits, type SpecOf, toolchainOf } from "@runassay/core";
import { canonicalJson, sha256Hex } from "@runassay/mesh";
import type { Job } from "../../job.ts";
import { type Limits, overLimit } from "../../sandbox/command.ts";
import { BuildCache } from "./build-cache.ts";
import { commandOf, limitsOf } from "./commands.ts";
import { obtainInstalled } from "./setup/installed.ts";
import { openSite } from "./site.ts";
import { openStage } from "./stage/open.ts";
import type { Aftermath } from "./stage/stage.ts";
import { contentOf, type FileEntry, folderEntries } from "./tree/entries.ts";
import { obtainBase } from "./tree/source.ts";
import type { Trial, TrialResult, Workspace } from "./workspace.ts";

async function withReports(aftermath: Aftermath, allowed: Limits): Promise<Omit<TrialResult, "durationMs">> {
  const folder = aftermath.folderOf("reports");
  const files: FileEntry[] = [];
  let bytes = 0;
  for (const entry of folder ? folderEntries(folder, { unlock: true }) : []) {
    // An empty file or a folder takes room too.
    bytes += 512 + ("size" in entry ? entry.size : 0);
    if (bytes > limits.reportsBytes)
      return { ending: overLimit("output", { ...allowed, outputBytes: limits.reportsBytes }), reports: new Map() };
    if (entry.mode === "100644" || entry.mode === "100755") files.push(entry);
  }
  const reports = new Map<string, Uint8Array>();
  for (const file of files) reports.set(file.path, await contentOf(file));
  return { ending: aftermath.ending, reports };
}

/** Gets the base and its dependencies, and a sandbox for them. What stands in the way is thrown as a WorkspaceError. */
export async function openWorkspace(spec: SpecOf<"verify">, job: Job): Promise<Workspace> {
  await using resources = new AsyncDisposableStack();
  const site = openSite(job, resources);
  const needs = { programs: [...spec.test, ...(spec.setup ?? [])], needsSeal: true };
  const opening = [openStage(site, needs, resources), obtainBase(site, spec)] as const;
  // Neither may still be writing when a failure of the other removes the scratch folder.
  await Promise.allSettled(opening);
  const [stage, base] = [await opening[0], await opening[1]];
  const ground = { site, stage, base, spec };
  const onBase = await obtainInstalled(ground, new Map());
  const buildCache = new BuildCache(ground);
  const allowed = limitsOf(ground, spec.timeoutSeconds);

  async function runTrial(trial: Trial): Promise<TrialResult> {
    const { changes, setupOn } = trial;
    const installed = setupOn ? await obtainInstalled(ground, setupOn) : onBase;
    const { tools, ...launch } = trial.launch(stage.places);
    const volumes = {
      tree: { layers: [base.folder, ...installed.tree], files: changes, removed: base.removedBy(changes) },
      home: { layers: installed.home },
      cache: { layers: await buildCache.layers() },
    };
    const command = commandOf(ground, {
      ...launch,
      seconds: spec.timeoutSeconds,
      network: false,
      pythonRoots: installed.pythonRoots,
      onOutput: (chunk, stream) => trial.onOutput(chunk, stream),
    });
    const started = performance.now();
    const aftermath = await stage.run({ volumes, tools, network: false }, command);
    const durationMs = performance.now() - started;
    if (trial.trusted && !setupOn) await buildCache.learnFrom(aftermath);
    return { ...(await withReports(aftermath, allowed)), durationMs };
  }

  const { checkout, mounts } = site.host;
  const kept = resources.move();
  let turn: Promise<unknown> = Promise.resolve();
  return {
    basePaths: [...base.files.keys()],
    readBase: async (path) => base.read(path),
    identity: sha256Hex(
      canonicalJson([base.gitTree, onBase.id, stage.toolchain, stage.borrowed, stage.isolation, allowed]),
    ),
    subjects: [
      { name: "base", digest: { gitTree: base.gitTree, ...(base.gitCommit && { gitCommit: base.gitCommit }) } },
    ],
    conditions: {
      isolation: stage.isolation,
      limits: allowed,
      ...(site.inPod && { toolchain: toolchainOf(spec) }),
      ...(spec.setup && { setup: { command: spec.setup, cached: onBase.cached } }),
      ...(checkout && { borrowed: [...checkout.dependencies, ...(mounts ?? [])] }),
    },
    run(trial) {
      const result = turn.then(() => runTrial(trial));
      turn = result.catch(() => undefined);
      return result;
    },
    async [Symbol.asyncDispose]() {
      await turn;
      await kept.disposeAsync();
    },
  };
}
