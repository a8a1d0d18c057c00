import { readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { foldersOf } from "@runassay/core";
import type { Changes, TreeFile } from "../workspace.ts";
import { type Entry, entriesOf, entryOf } from "./entries.ts";

export interface Index {
  gitTree: string;
  files: [path: string, mode: TreeFile["mode"]][];
}

/** The tree before the patch, in a folder that nothing writes to again. */
export class Base {
  readonly folder: string;
  /** Worked out from the content that was written. */
  readonly gitTree: string;
  readonly gitCommit: string | undefined;
  readonly files: ReadonlyMap<string, TreeFile["mode"]>;

  constructor(folder: string, { gitTree, files }: Index, gitCommit?: string) {
    this.folder = folder;
    this.gitTree = gitTree;
    this.gitCommit = gitCommit;
    this.files = new Map(files);
  }

  read(path: string): TreeFile | undefined {
    const mode = this.files.get(path);
    const file = join(this.folder, path);
    return mode && { mode, content: mode === "120000" ? readlinkSync(file, "buffer") : readFileSync(file) };
  }

  *entriesWith(changes: Changes): Iterable<Entry> {
    for (const path of this.files.keys()) {
      const file = changes.has(path) ? undefined : this.read(path);
      if (file) yield entryOf(path, file);
    }
    yield* entriesOf(changes);
  }

  /** The outermost paths that the changes take away: deleted files, and folders that they leave without files. */
  removedBy(changes: Changes): string[] {
    const deleted = [...changes.keys()].filter((path) => !changes.get(path) && this.files.has(path));
    if (deleted.length === 0) return [];
    const left = [...this.files.keys(), ...changes.keys()].filter((path) => changes.get(path) !== null);
    const folders = new Set(left.flatMap(foldersOf));
    const outermost = deleted.map((path) => [...foldersOf(path), path].find((place) => !folders.has(place)));
    return [...new Set(outermost)].flatMap((path) => (path === undefined || changes.get(path) ? [] : [path]));
  }
}
