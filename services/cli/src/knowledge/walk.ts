import { readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { messageOf, RunassayError } from "@runassay/core";
import { isReadable } from "@runassay/vectorstore/formats/read";

export interface Found {
  /** Its path from the folder that was named, that folder included. */
  id: string;
  source: string;
  sizeBytes: number;
  /** Why it cannot be read. */
  trouble?: unknown;
}

/** The files under the paths. Hidden files, node_modules, other formats and links that lead elsewhere are left out. */
export function walk(paths: string[]): { roots: string[]; files: Found[]; skipped: string[] } {
  const roots = paths.map((path) => {
    try {
      return realpathSync(path);
    } catch (cause) {
      throw new RunassayError("INVALID_INPUT", `Cannot read ${path}: ${messageOf(cause)}`);
    }
  });
  const files = new Map<string, Found>();
  const skipped: string[] = [];

  function visit(source: string, id: string, isNamed: boolean): void {
    if (files.has(source)) return;
    try {
      const stat = statSync(source);
      if (stat.isFile() && (isNamed || isReadable(id)))
        return void files.set(source, { id, source, sizeBytes: stat.size });
      if (!stat.isDirectory()) return void skipped.push(id);
      for (const entry of readdirSync(source, { withFileTypes: true }).toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
        // Word keeps a lock file, ~$NAME, beside a document that is open.
        if (/^(\.|~\$|node_modules$)/.test(entry.name)) continue;
        // What a link leads to is either found by its own path, or outside.
        if (entry.isSymbolicLink()) skipped.push(`${id}/${entry.name}`);
        else visit(join(source, entry.name), `${id}/${entry.name}`, false);
      }
    } catch (trouble) {
      files.set(source, { id, source, sizeBytes: 0, trouble });
    }
  }

  for (const [at, root] of roots.entries()) visit(root, basename(resolve(paths[at] ?? root)), true);
  return { roots, files: [...files.values()], skipped };
}
