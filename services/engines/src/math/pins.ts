import { readFileSync } from "node:fs";
import { assetPath } from "./parts.ts";

/** The versions in an engine's lock, by package. Those for some platforms only are left out. */
export function pinsOf(engine: "atlas" | "convex"): Record<string, string> {
  const lock = readFileSync(assetPath(`locks/${engine}.txt`), "utf8");
  return Object.fromEntries(
    Array.from(lock.matchAll(/^([\w-]+)==(\S+) \\$/gm), ([, name, version]) => [name, version]),
  );
}

/** The package that each engine stands on. */
export const upstreams = [
  { engine: "atlas", package: "geometric-function-atlas", repository: "Prasanna28Devadiga/geometric-function-atlas" },
  { engine: "convex", package: "cvxgenrust", repository: "dxogrp/cvxgenrust" },
] as const;
