import { createHash, type Hash } from "node:crypto";
import { closeSync, futimesSync, linkSync, mkdirSync, openSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { formatBytes, limits, treePathProblem } from "@runassay/core";
import { WorkspaceError } from "../workspace.ts";
import { contentOf, type Entries, type FileEntry } from "./entries.ts";
import type { HashName, Listing } from "./git-tree.ts";

/** Files are written with blocking calls, which are several times quicker. This often, other work gets a turn. */
export const entriesPerTurn = 500;

/** Makes a file or link where there is nothing, so that it never writes through a link. */
export async function writeEntry(target: string, entry: FileEntry, hash?: Hash): Promise<void> {
  if (entry.mode === "120000") {
    const content = await contentOf(entry);
    hash?.update(content);
    return symlinkSync(content, target);
  }
  const descriptor = openSync(target, "wx", entry.mode === "100755" ? 0o755 : 0o644);
  try {
    for await (const chunk of entry.content) {
      hash?.update(chunk);
      writeFileSync(descriptor, chunk);
    }
    if (entry.mtimeMs !== undefined) futimesSync(descriptor, entry.mtimeMs / 1000, entry.mtimeMs / 1000);
  } finally {
    closeSync(descriptor);
  }
}

function isTooLong(path: string): boolean {
  return Buffer.byteLength(path) > 4095 || path.split("/").some((part) => Buffer.byteLength(part) > 255);
}

function unusable(path: string, problem: string): WorkspaceError {
  const message = `${JSON.stringify(path.slice(0, 200))} ${problem}.`;
  return new WorkspaceError({ code: "SOURCE_UNUSABLE", message });
}

interface Options {
  /** Work out git's id of each file. */
  hashName?: HashName;
  signal?: AbortSignal;
}

/** Fills an empty folder, and lists the files. Every parent is a folder that it made, so nothing lands outside. */
export async function writeEntries(
  root: string,
  entries: Entries,
  { hashName, signal }: Options = {},
): Promise<Listing> {
  const listing: Listing = new Map();
  const folders = new Set([""]);
  let [count, bytes] = [0, 0];
  function makeFolder(path: string): void {
    if (folders.has(path)) return;
    if (listing.has(path)) throw unusable(path, "is both a file and a folder; leave one out");
    makeFolder(path.slice(0, Math.max(path.lastIndexOf("/"), 0)));
    mkdirSync(`${root}/${path}`);
    folders.add(path);
  }
  for await (const entry of entries) {
    const { path } = entry;
    if (++count % entriesPerTurn === 0) await setImmediate();
    signal?.throwIfAborted();
    if (/^\/|(^|\/)\.\.?(\/|$)/.test(path)) throw unusable(path, treePathProblem(path) ?? "is not a plain path");
    if (path.length > 60 && isTooLong(`${root}/${path}`))
      throw unusable(path, "is longer than a file system takes; shorten it");
    if (count > limits.archiveEntries || (bytes += "size" in entry ? entry.size : 0) > limits.archiveUnpackedBytes) {
      const most = `${limits.archiveEntries} entries or ${formatBytes(limits.archiveUnpackedBytes)}`;
      throw unusable(path, `takes the tree past ${most}; leave out what the tests do not need`);
    }
    if (entry.mode === "folder") {
      makeFolder(path);
      continue;
    }
    if (folders.has(path)) throw unusable(path, "is both a file and a folder; leave one out");
    makeFolder(path.slice(0, Math.max(path.lastIndexOf("/"), 0)));
    const target = `${root}/${path}`;
    // As in tar, a later entry of the same name wins.
    if (listing.delete(path)) rmSync(target, { force: true });
    if (entry.mode === "submodule") {
      listing.set(path, { mode: "160000", id: entry.commit });
    } else if (entry.mode === "hardlink") {
      const original = listing.get(entry.to);
      if (!original?.mode.startsWith("100"))
        throw unusable(path, "is a hard link to no earlier file; pack it as a file");
      linkSync(`${root}/${entry.to}`, target);
      listing.set(path, original);
    } else {
      const hash = hashName && createHash(hashName).update(`blob ${entry.size}\0`);
      await writeEntry(target, entry, hash);
      listing.set(path, { mode: entry.mode, id: hash?.digest("hex") ?? "" });
    }
  }
  return listing;
}
