import { posix } from "node:path";
import { foldersOf } from "@runassay/core";
import { isWithin } from "@runassay/mesh";
import type { Split } from "../trees/split.ts";
import type { Terms } from "./evidence.ts";
import { topLevelModules } from "./python-modules.ts";
import { goModules } from "./unreached.ts";

/** What a build or an install makes, whether or not the project has git ignore it. */
const made = /(^|\/)(dist|build|out|target|node_modules|vendor|third_party|_*generated_*)(\/|$)|\.(node|wasm)$|_pb2/;

/** Tells the project's unwritten source from what the environment should supply: packages, and the output of a build. */
export async function ownModules(split: Split): Promise<Terms["ownerOf"]> {
  const { base, commandText } = split;
  const topLevelOwner = await topLevelModules(split);
  const paths = base.paths();
  const modules = await goModules(base);
  const ignored: string[] = [];
  for (const path of paths.filter((each) => posix.basename(each) === ".gitignore")) {
    const lines = (await base.text(path)).split("\n").map((line) => line.trim().replaceAll(/^\/|\/\**$/g, ""));
    ignored.push(...lines.filter((line) => /^[^#!]/.test(line) && /\w/.test(line)));
  }
  const known = new Map<string, boolean>();
  function isMade(path: string): boolean {
    const parts = [path, `${path}.js`, `${path}.py`, ...foldersOf(path)];
    const answer =
      known.get(path) ??
      (made.test(path) || parts.some((part) => ignored.some((glob) => posix.matchesGlob(part, `**/${glob}`))));
    known.set(path, answer);
    return answer;
  }
  const packages = new Set(paths.filter((path) => path.endsWith(".py")).map((path) => posix.dirname(path)));

  return ({ kind, name }, said) => {
    if (kind !== "module" || commandText.includes(name)) return "environment";
    if (said.includes(`No module named '${name}'`)) {
      if (!name.includes(".")) return isMade(name) ? "environment" : topLevelOwner(name);
      // Python names the first part that it can't find, so it found the parent. "_name" is the custom for a compiled module.
      const path = name.replaceAll(".", "/");
      const inPackage = packages.values().some((folder) => `/${folder}`.endsWith(`/${posix.dirname(path)}`));
      return !name.includes("._") && inPackage && !isMade(path) ? "project" : "environment";
    }
    // Node gives an ES module's whole path, of which the tree's root has been taken off.
    const isPath =
      /^\.\.?\//.test(name) || (/^[^/@].*\.\w+$/.test(name) && said.includes(`module '${name}' imported from`));
    const inGoModule = modules.some((module) => isWithin(name, module.name)) && !said.includes(`${name}@v`);
    return (isPath || inGoModule) && !isMade(name.replace(/^(\.\.?\/)+/, "")) ? "project" : "environment";
  };
}
