import { existsSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { foldersOf } from "@runassay/core";
import { isWithin } from "@runassay/mesh";
import { runUnfenced } from "../../../sandbox/unfenced.ts";
import type { Site } from "../site.ts";
import { contentOf, type Entry, entryOf, folderEntries } from "../tree/entries.ts";
import { copiedProjects, dependencyStamps, editableRoots, packageStores } from "./borrowed.ts";
import { localToolchains, venvsOf } from "./local.ts";
import { Mirror } from "./mirror.ts";
import { type Stage, writeTools } from "./stage.ts";

const linkTo = (path: string, target: string): Entry => entryOf(path, { mode: "120000", content: Buffer.from(target) });
const parentsOf = (path: string): Entry[] => foldersOf(path).map((folder) => ({ path: folder, mode: "folder" }));

/** The checkout's dependencies as copies, since a link from the original would lead back into the checkout. */
async function* lentEntries(site: Site, moved: (path: string) => string): AsyncIterable<Entry> {
  const { root = "", dependencies = [] } = site.host.checkout ?? {};
  const venvs = venvsOf(site);
  for (const path of dependencies.filter((name) => existsSync(join(root, name)))) {
    yield* parentsOf(path);
    if (venvs.includes(join(root, path))) {
      yield linkTo(path, join(root, path));
      continue;
    }
    for (const entry of folderEntries(realpathSync(join(root, path)), { prefix: path })) {
      yield entry.mode === "120000" ? linkTo(entry.path, moved(String(await contentOf(entry)))) : entry;
    }
  }
}

/** Runs commands in a copy of the tree, with the user's own rights. */
export async function openUnfencedStage(site: Site, programs: string[]): Promise<Stage> {
  const { scratch, host } = site;
  const toolchains = await localToolchains(site, programs);
  const mirror = new Mirror(scratch.folder());
  const at = (name: string): string => join(mirror.root, name);
  const places = {
    tree: at("tree"),
    home: at("home"),
    cache: at("cache"),
    reports: at("reports"),
    tmp: at("tmp"),
    tools: scratch.folder(),
  };
  const root = host.checkout?.root ?? places.tree;
  const moved = (path: string): string => (isWithin(path, root) ? join(places.tree, relative(root, path)) : path);
  mirror.defineLayer("dependencies", await Array.fromAsync(lentEntries(site, moved)));
  mirror.defineLayer(
    "stores",
    packageStores(site).flatMap(([from, path]) => [...parentsOf(path), linkTo(path, from)]),
  );
  const folders = toolchains.env.PATH?.split(":").flatMap((folder) => [moved(folder), folder]);
  return {
    places,
    env: { ...toolchains.env, PATH: [...new Set(folders)].join(":") },
    pythonRoots: [editableRoots, copiedProjects].flatMap((find) => find(toolchains.sitePackages, root)),
    isolation: { sandbox: "none", network: "host" },
    toolchain: toolchains.stamps,
    borrowed: host.checkout?.dependencies.map((path) => join(root, path)).flatMap(dependencyStamps),
    async run(scene, command) {
      await writeTools(places.tools, scene);
      const { tree = { layers: [] }, home = { layers: [] } } = scene.volumes;
      const lent = {
        tree: { ...tree, layers: [...tree.layers, "dependencies"] },
        home: { layers: [...home.layers, "stores"] },
      };
      await mirror.show({ ...scene, volumes: { ...scene.volumes, ...lent } });
      return { ending: await runUnfenced(command, scratch.folder()), folderOf: at };
    },
  };
}
