import { chmodSync, closeSync, lstatSync, openSync, readdirSync, readlinkSync, readSync, type Stats } from "node:fs";
import { join } from "node:path";
import type { Changes, TreeFile } from "../workspace.ts";

export interface FileEntry {
  path: string;
  mode: TreeFile["mode"];
  size: number;
  /** Read it before the next entry, or not at all. */
  content: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  mtimeMs?: number | undefined;
}

/** One member of a tree that is on its way from a source to a folder or an archive. */
export type Entry =
  | FileEntry
  | { path: string; mode: "folder" }
  | { path: string; mode: "submodule"; commit: string }
  | { path: string; mode: "hardlink"; to: string };

export type Entries = Iterable<Entry> | AsyncIterable<Entry>;

/** The mode that git would record for a regular file with these permissions. */
export function fileMode(permissions: number): TreeFile["mode"] {
  return permissions & 0o100 ? "100755" : "100644";
}

export function entryOf(path: string, { mode, content }: TreeFile): FileEntry {
  return { path, mode, size: content.length, content: [content] };
}

export function* entriesOf(files: Changes): Iterable<FileEntry> {
  for (const [path, file] of files) if (file) yield entryOf(path, file);
}

function* chunksOf(path: string, size: number): Iterable<Uint8Array> {
  const descriptor = openSync(path, "r");
  try {
    for (let left = size, got = 1; left > 0 && got > 0; left -= got) {
      const chunk = Buffer.allocUnsafe(Math.min(left, 1 << 20));
      got = readSync(descriptor, chunk);
      yield chunk.subarray(0, got);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** A name that is not text, or a path too long for the system, cannot be looked at. */
function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/**
 * The folders, files and links in a folder, parents first. It follows no link, not even at `root`,
 * so it may read what untrusted code left, once that code's processes are gone.
 */
export function* folderEntries(root: string, { prefix = "", unlock = false } = {}): Iterable<Entry> {
  function* visit(path: string, name: string): Iterable<Entry> {
    const stats = statsOf(path);
    if (stats?.isDirectory()) {
      if (unlock && (stats.mode & 0o500) !== 0o500) chmodSync(path, 0o700);
      if (name) yield { path: name, mode: "folder" };
      for (const child of readdirSync(path)) yield* visit(join(path, child), name ? `${name}/${child}` : child);
    } else if (path !== root && stats?.isSymbolicLink()) {
      yield entryOf(name, { mode: "120000", content: readlinkSync(path, "buffer") });
    } else if (name && stats?.isFile()) {
      if (unlock && !(stats.mode & 0o400)) chmodSync(path, stats.mode | 0o400);
      const { size, mtimeMs } = stats;
      const content = { [Symbol.iterator]: () => chunksOf(path, size)[Symbol.iterator]() };
      yield { path: name, mode: fileMode(stats.mode), size, mtimeMs, content };
    }
  }
  yield* visit(root, prefix);
}

export async function contentOf({ content }: FileEntry): Promise<Buffer> {
  return Buffer.concat(await Array.fromAsync(content));
}
