import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { packagePath, sha256Hex } from "@runassay/mesh";
import { textFile, type Tree } from "../trees/tree.ts";
import type { Launch, Places, TreeFile } from "../workspace/workspace.ts";
import { cargo } from "./cargo.ts";
import { go } from "./go.ts";
import { hookedRunners } from "./hooked.ts";
import { junit } from "./junit.ts";
import type { Runner } from "./runner.ts";

/** Every hook is in place for every command, so nothing has to guess which runner a script will start. */
export const runners: Runner[] = [...hookedRunners, go, cargo, junit];

function loadHooks(): Map<string, TreeFile> {
  const folder = packagePath("services/engines/assets/verify");
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.endsWith(".pyc"))
    .map((entry) => join(entry.parentPath, entry.name))
    .toSorted();
  const tools = new Map(files.map((file) => [relative(folder, file), textFile(readFileSync(file, "utf8"), "100755")]));
  const shim = tools.get("shim.sh") ?? textFile("");
  for (const program of runners.flatMap(({ programs = [] }) => programs))
    tools.set(`shims/${program}/${program}`, shim);
  return tools;
}

const hooks = loadHooks();

/** Changes with any hook, so that no outcome is reused across them. */
export const hooksDigest = sha256Hex(Buffer.concat([...hooks.values()].map(({ content }) => content)));

export function launchWithHooks(command: string[], places: Places): Launch {
  return {
    argv: ["sh", `${places.tools}/launch.sh`, places.tree, ...command],
    env: {},
    tools: new Map([...hooks, ["reports-folder", textFile(`${places.reports}\n`)]]),
  };
}

export async function withPlantedTests(tree: Tree, plantedName: string): Promise<Tree> {
  const files = await Promise.all(runners.map(async (runner) => (await runner.plant?.(tree, plantedName)) ?? []));
  return tree.with(files.flat().map(([path, text]) => [path, textFile(text)]));
}
