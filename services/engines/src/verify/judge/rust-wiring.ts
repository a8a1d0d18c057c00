import { posix } from "node:path";
import { withoutComments } from "../reading/syntax.ts";
import type { Tree } from "../trees/tree.ts";

/** The lines of a manifest that can choose its tests: not its dependencies, nor what describes the package. */
function targetLines(manifest: string): string {
  const sections = manifest
    .split(/^(?=[ \t]*\[)/m)
    .filter((section) => !/^[^\n#]{0,200}dependencies[\].]/.test(section));
  const lines = sections.flatMap((section) => section.split("\n").map((line) => line.trim()));
  return lines
    .filter((line) => line && !/^(#|(version|description|license|authors|repository|readme)\b)/.test(line))
    .join("\n");
}

async function rewires(path: string, base: Tree, code: Tree): Promise<boolean> {
  const [before, after] = [await base.text(path), await code.text(path)];
  if (posix.basename(path) === "Cargo.toml") return targetLines(before) !== targetLines(after);
  if (!path.endsWith(".rs") || !base.has(path)) return false;
  if (!code.has(path) || posix.basename(path) === "build.rs") return true;
  // Each declaration of a module, and each attribute that can take one out of the build.
  const wiring = (text: string): string[] =>
    withoutComments(text, "rust").match(/\bmod\s+\w+|\binclude!|#!?\[\s*(?:cfg|path)[^\]]{0,200}/g) ?? [];
  const [old, fresh] = [wiring(before), wiring(after)];
  const isAttribute = (text: string): boolean => text.startsWith("#");
  return (
    !new Set(old).isSubsetOf(new Set(fresh)) || fresh.filter(isAttribute).join() !== old.filter(isAttribute).join()
  );
}

/** Whether a patch may change which Rust files Cargo builds for its tests. */
export async function rewiresRust(base: Tree, code: Tree): Promise<boolean> {
  for (const path of code.changes.keys()) if (await rewires(path, base, code)) return true;
  return false;
}
