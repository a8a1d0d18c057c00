import { execFile } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import { isWithin } from "@runassay/mesh";
import { runInBubblewrap } from "../../../sandbox/bubblewrap.ts";
import { SandboxError } from "../../../sandbox/command.ts";
import { findBubblewrap } from "../../../sandbox/find-bubblewrap.ts";
import type { Mount } from "../../../sandbox/mounts.ts";
import type { Site } from "../site.ts";
import { entriesOf } from "../tree/entries.ts";
import { writeEntries } from "../tree/write.ts";
import { copiedProjects, dependencyStamps, isVacant, packageStores } from "./borrowed.ts";
import { localToolchains } from "./local.ts";
import { Mirror } from "./mirror.ts";
import { sandboxPlaces, type Stage, type Volume, type VolumeName, volumeNames, writeTools } from "./stage.ts";

/** Starts an overlay's upper folder off with the volume's own files, and whiteouts for what it lacks. */
async function fillUpper(upper: string, { files = new Map(), removed = [] }: Volume): Promise<void> {
  const parents = removed.map(dirname).filter((path) => path !== ".");
  await writeEntries(upper, [...entriesOf(files), ...parents.map((path) => ({ path, mode: "folder" as const }))]);
  for (let at = 0; at < removed.length; at += 200) {
    const paths = removed.slice(at, at + 200).map((path) => join(upper, path));
    await promisify(execFile)("/bin/sh", ["-ec", 'for path; do command -p mknod "$path" c 0 0; done', "sh", ...paths]);
  }
}

/**
 * A checkout's tree appears at the checkout's own path, so that every link, editable install and
 * script that names that path finds the tree under test.
 */
export async function openBubblewrapStage(site: Site, programs: string[]): Promise<Stage> {
  const { scratch, host, job } = site;
  const [bubblewrap, toolchains] = await Promise.all([
    findBubblewrap(job.env, scratch, job.cacheFolder && dirname(scratch.path)),
    localToolchains(site, programs),
  ]);
  const places = { ...sandboxPlaces, tree: host.checkout?.root ?? sandboxPlaces.tree };
  const dependencies = host.checkout?.dependencies.map((path) => join(places.tree, path)).filter(existsSync) ?? [];
  const stores = packageStores(site).map(([from, path]): [string, string] => [from, join(places.home, path)]);
  const mirror = bubblewrap.overlays === "none" ? new Mirror(scratch.folder()) : undefined;
  const outside = toolchains.mounts.filter(({ at }) => !dependencies.some((path) => isWithin(at, path)));
  let last: string | undefined;
  return {
    places,
    env: toolchains.env,
    pythonRoots: copiedProjects(toolchains.sitePackages, places.tree),
    isolation: { sandbox: "bubblewrap", network: "none" },
    toolchain: toolchains.stamps,
    borrowed: [...dependencies, ...(host.mounts ?? [])].flatMap(dependencyStamps),
    async run(scene, command) {
      if (last) scratch.discard(last);
      const folder = (last = scratch.folder());
      const make = (name: string): string => {
        mkdirSync(join(folder, name));
        return join(folder, name);
      };
      const folderOf = (name: VolumeName): string => join(mirror?.root ?? folder, name);

      const tools = join(folder, "tools");
      await writeTools(tools, scene);
      await mirror?.show(scene);
      const own: Mount[] = [{ kind: "read", at: places.tools, from: tools }];
      for (const name of volumeNames) {
        const volume = scene.volumes[name] ?? { layers: [] };
        if (!mirror) await fillUpper(make(name), volume);
        const layers = mirror ? [] : volume.layers;
        const [at, upper] = [places[name], folderOf(name)];
        own.push(layers.length > 0 ? { kind: "overlay", at, layers, upper } : { kind: "write", at, from: upper });
      }
      // Runners keep caches among their dependencies. With overlays they may, and the writes are dropped.
      const lent = [...dependencies.map((path): [string, string] => [path, path]), ...stores].map(
        ([path, at], index): Mount => {
          const from = realpathSync(path);
          if (mirror || !statSync(from).isDirectory()) return { kind: "read", at, from };
          return { kind: "overlay", at, layers: [from], upper: make(`lent${index}`) };
        },
      );
      const tree = scene.volumes.tree ?? { layers: [] };
      const fits = ({ at }: Mount): boolean =>
        !isWithin(at, places.tree) || (at !== places.tree && isVacant(relative(places.tree, at), tree));
      const mounts = [...outside.filter(fits), ...own, ...lent.filter(fits)];
      const ending = await runInBubblewrap(
        command,
        { bubblewrap, mounts, network: scene.network },
        make("fence"),
      ).catch(async (error: unknown) => {
        // If it has stopped working since it was tried, trying again gives the remedy.
        if (error instanceof SandboxError) await findBubblewrap(job.env, scratch);
        throw error;
      });
      return { ending, folderOf };
    },
  };
}
