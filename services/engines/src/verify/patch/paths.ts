import { clip, plainPath, treePathProblem } from "@runassay/core";
import { PatchError } from "../findings.ts";
import type { Section } from "./parse.ts";

export interface Paths {
  from: string | null;
  to: string | null;
}

const strip = (name: string): string => name.slice(name.indexOf("/") + 1);

function checked(path: string): string {
  const problem = treePathProblem(path) ?? (plainPath(path) ? undefined : "names no file");
  if (problem) throw new PatchError("PATCH_MALFORMED", `The path ${JSON.stringify(clip(path, 200))} ${problem}.`);
  return plainPath(path);
}

/** A section's names without the prefixes that tell the two sides apart, likeliest first. */
function readings({ oldName, newName, moved }: Section): Paths[] {
  const written = { from: oldName, to: newName };
  if (moved) return [written];
  const stripped = { from: oldName && strip(oldName), to: newName && strip(newName) };
  if (oldName === null || newName === null)
    return /^[abciow]\//.test(oldName ?? newName ?? "") ? [stripped, written] : [written, stripped];
  if (oldName === newName) return [written, stripped];
  if (stripped.from === stripped.to || (oldName.startsWith("a/") && newName.startsWith("b/")))
    return [stripped, written];
  // `diff -u price.js.orig price.js` changes one file.
  return [
    { from: newName, to: newName },
    { from: oldName, to: oldName },
  ];
}

/**
 * Gives the tree paths that each section's names mean. They are from the tree's root, unless the patch's
 * old files are all to be found only in the workdir.
 */
export function pathResolver(
  sections: Section[],
  workdir: string,
  exists: (path: string) => boolean,
): (section: Section) => Paths {
  const foundIn = (folder: string, section: Section): Paths | undefined =>
    readings(section).find(({ from }) => from !== null && exists(plainPath(`${folder}/${from}`)));
  const anyIn = (folder: string): boolean => sections.some((section) => foundIn(folder, section));
  const folder = !anyIn("") && anyIn(workdir) ? `${workdir}/` : "";
  return (section) => {
    const { from, to } = foundIn(folder, section) ?? readings(section)[0] ?? { from: null, to: null };
    const full = (name: string | null): string | null => (name === null ? null : folder + checked(name));
    return { from: full(from), to: full(to) };
  };
}
