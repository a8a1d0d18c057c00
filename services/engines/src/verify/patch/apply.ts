import { execFile } from "node:child_process";
import { mkdtempDisposable, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { fileFolderClash } from "@runassay/core";
import { clip, PatchError } from "../findings.ts";
import { Tree } from "../trees/tree.ts";
import { type TreeFile, WorkspaceError } from "../workspace/workspace.ts";
import { asBytes, parsePatch, type Section } from "./parse.ts";
import { pathResolver } from "./paths.ts";
import { placeHunks } from "./place.ts";

export interface Patched {
  tree: Tree;
  /** Some hunk fitted only at another line, or apart from white space at the ends of lines. */
  repaired: boolean;
}

interface Edit {
  path: string;
  old: Uint8Array;
  /** What follows the `diff --git` line, for a file of the given name. */
  diff(name: string): string;
}

/** Has git apply the edits to copies under neutral names, so that no path, link or attribute of the patch acts here. */
async function applyWithGit(edits: Edit[], env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<Uint8Array[]> {
  if (edits.length === 0) return [];
  await using folder = await mkdtempDisposable(join(tmpdir(), "runassay-patch-"));
  for (const [name, { old }] of edits.entries()) await writeFile(join(folder.path, `${name}`), old);
  const patch = edits.map((edit, name) => `diff --git a/${name} b/${name}\n${edit.diff(`${name}`)}`).join("");
  await writeFile(join(folder.path, "patch"), patch, "latin1");
  const isolated = {
    PATH: env.PATH,
    LC_ALL: "C",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CEILING_DIRECTORIES: dirname(folder.path),
  };
  const flags = ["apply", "--unidiff-zero", "--whitespace=nowarn", "patch"];
  await promisify(execFile)("git", flags, { cwd: folder.path, env: isolated, signal }).catch(
    (error: NodeJS.ErrnoException & { stderr?: string }) => {
      if (error.code === "ENOENT") {
        const message = 'The verifier applies patches with the program "git", which is missing. Install it.';
        throw new WorkspaceError({ code: "MISSING_PROGRAM", message });
      }
      if (!error.stderr) throw error;
      const path = edits[Number(/error: (\d+): /.exec(error.stderr)?.[1])]?.path;
      throw new PatchError(
        "PATCH_DOES_NOT_APPLY",
        `git refused the patch: ${clip(error.stderr.trim(), 300)}. Make it again against this base.`,
        path,
      );
    },
  );
  const contents: Uint8Array[] = [];
  for (const name of edits.keys()) contents.push(await readFile(join(folder.path, `${name}`)));
  return contents;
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
  const sections = parsePatch(text);
  const changes = new Map<string, TreeFile | null>();
  const current = new Tree(base.base, changes);
  const resolve = pathResolver(sections, workdir, (path) => current.has(path));
  const vacated = new Set(sections.filter(({ moved }) => moved === "rename").map(({ oldName }) => oldName));
  const written = new Set<string>();
  const waiting = new Map<string, { edit: Edit; file: TreeFile | null }>();
  let repaired = false;

  async function flush(): Promise<void> {
    const batch = [...waiting.values()];
    waiting.clear();
    const contents = await applyWithGit(
      batch.map(({ edit }) => edit),
      env,
      signal,
    );
    for (const [index, { edit, file }] of batch.entries()) {
      const content = contents[index] ?? edit.old;
      if (file) file.content = content;
      else if (content.length > 0)
        throw new PatchError(
          "PATCH_DOES_NOT_APPLY",
          "The patch deletes the file, but lists only some of its lines. Make it again against this base.",
          edit.path,
        );
    }
  }

  for (const section of sections) {
    const { from, to } = resolve(section);
    const path = to ?? from;
    if (path === null)
      throw new PatchError("PATCH_MALFORMED", "A section has /dev/null on both sides. Name the file on one.");
    if (waiting.has(path) || waiting.has(from ?? path)) await flush();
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

    const file = to === null ? null : { content: old?.content ?? new Uint8Array(), mode: modeOf(section, old, path) };
    if (from !== null && from !== to && section.moved !== "copy" && !(section.moved && written.has(from)))
      changes.set(from, null);
    changes.set(path, file);
    written.add(path);
    const edit = { path, old: old?.content ?? new Uint8Array() };
    if (section.binary && file) {
      const [index = "", ...data] = section.binary;
      // As a change to an empty file, a new one starts from the empty blob.
      const header = index
        .replace(/^index 0{40}\b/, "index e69de29bb2d1d6434b8b29ae775ad8c2e48c5391")
        .replace(/ \d+$/, "");
      waiting.set(path, { file, edit: { ...edit, diff: () => `${[header, ...data].join("\n").trimEnd()}\n\n` } });
    } else if (section.hunks.length > 0) {
      const placed = placeHunks(path, asBytes(edit.old), section.hunks);
      repaired ||= placed.repaired;
      waiting.set(path, { file, edit: { ...edit, diff: (name) => `--- a/${name}\n+++ b/${name}\n${placed.text}` } });
    }
  }
  await flush();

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
