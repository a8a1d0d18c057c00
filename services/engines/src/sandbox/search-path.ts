import { statSync } from "node:fs";
import { isAbsolute, join } from "node:path";

export function isProgram(path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats !== undefined && stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    // A folder on PATH that the user may not enter.
    return false;
  }
}

/** Where a shell would find the program, leaving out PATH's relative folders. */
export function findProgram(name: string, searchPath = ""): string | undefined {
  return searchPath
    .split(":")
    .filter(isAbsolute)
    .map((folder) => join(folder, name))
    .find(isProgram);
}

/** Changes when the file does, or when a folder gains or loses a name. */
export function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${path} ${stats?.size} ${stats?.mtimeMs}`;
}
