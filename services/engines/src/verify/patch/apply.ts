import { fileFolderClash } from "@runassay/core";
import { PatchError } from "../findings.ts";
import { Tree } from "../trees/tree.ts";
import type { TreeFile } from "../workspace/workspace.ts";
import { Allowance } from "./allowance.ts";
import { applyBinary } from "./binary.ts";
import { asBytes, parsePatch, type Section } from "./parse.ts";
import { pathResolver } from "./paths.ts";
import { applyHunks } from "./place.ts";

export interface Patched {
  tree: Tree;
  /** Some hunk fitted only at another line, or apart from white space at the ends of lines. */
  repaired: boolean;
}

function modeOf({ newMode }: Section, old: TreeFile | undefined, path: string): TreeFile["mode"] {
  if (newMode === undefined) return old?.mode ?? "100644";
  if (newMode === "120000") return newMode;
  if (/^100[0-7]{3}$/.test(newMode)) return /^100[1357]/.test(newMode) ? "100755" : "100644";
  throw new PatchError(
    "PATCH_MALFORMED",
    "The patch changes a submodule. Send the changes to its files instead.",
    path,
  );
}

/** Applies a patch as an agent wrote it, or throws a PatchError. */
export async function applyPatch(
  text: string,
  base: Tree,
  { workdir, env, signal }: { workdir: string; env: NodeJS.ProcessEnv; signal: AbortSignal },
): Promise<Patched> {
  const allowance = new Allowance();
  const sections = parsePatch(text, allowance);
  const changes = new Map<string, TreeFile | null>();
  const current = new Tree(base.base, changes);
  const resolve = pathResolver(sections, workdir, (path) => current.has(path));
  const vacated = new Set(sections.filter(({ moved }) => moved === "rename").map(({ oldName }) => oldName));
  const written = new Set<string>();
  let repaired = false;

  for (const section of sections) {
    const { from, to } = resolve(section);
    const path = to ?? from;
    if (path === null)
      throw new PatchError("PATCH_MALFORMED", "A section has /dev/null on both sides. Name the file on one.");
    // Git reads what it renames or copies from the old tree, so that two files can swap names.
    const old = from === null ? undefined : (section.moved && (await base.read(from))) || (await current.read(from));
    const onlyAdds =
      section.hunks.length > 0 && section.hunks.every(({ lines }) => lines.every(({ sign }) => sign === "+"));
    if (from !== null && !old && !(onlyAdds && !section.hunks[0]?.statedAt)) {
      throw new PatchError(
        "PATCH_DOES_NOT_APPLY",
        "The patch changes a file that the base does not have. Give its path from the root of the tree.",
        from,
      );
    }
    if (to !== null && to !== from && current.has(to) && !vacated.has(to)) {
      throw new PatchError(
        "PATCH_DOES_NOT_APPLY",
        "The patch adds a file that the base has already. Send a change to it instead.",
        to,
      );
    }

    let content = old?.content ?? new Uint8Array();
    if (section.binary && to !== null) {
      content = await applyBinary({ path, old: content, lines: section.binary }, { env, signal, allowance });
    } else if (section.hunks.length > 0) {
      const placed = applyHunks(path, asBytes(content), section.hunks, allowance);
      repaired ||= placed.repaired;
      content = Buffer.from(placed.text, "latin1");
      if (to === null && content.length > 0) {
        const message =
          "The patch deletes the file, but lists only some of its lines. Make it again against this base.";
        throw new PatchError("PATCH_DOES_NOT_APPLY", message, path);
      }
    }
    if (to !== null) allowance.spend("patchedBytes", content.length);
    if (from !== null && from !== to && section.moved !== "copy" && !(section.moved && written.has(from)))
      changes.set(from, null);
    changes.set(path, to === null ? null : { content, mode: modeOf(section, old, path) });
    written.add(path);
  }

  const tree = await base.with(changes);
  if (tree.changes.size === 0)
    throw new PatchError("PATCH_MALFORMED", "The patch changes nothing. Send a diff with added or removed lines.");
  const clash = fileFolderClash(tree.paths());
  if (clash)
    throw new PatchError(
      "PATCH_DOES_NOT_APPLY",
      "With the patch, this path is both a file or link and a folder. Delete one in the patch.",
      clash,
    );
  return { tree, repaired };
}
