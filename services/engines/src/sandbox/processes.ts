import { readdirSync, readFileSync } from "node:fs";
import type { Limit, Limits } from "./command.ts";

/** A process may end at any moment, and then it reads as nothing. */
export function readProcessFile(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}

/** The folders of the processes in a proc file system. There are none where it is missing. */
export function processFolders(proc: string): string[] {
  try {
    return readdirSync(proc).flatMap((name) => (/^\d+$/.test(name) ? [`${proc}/${name}`] : []));
  } catch {
    return [];
  }
}

export function killProcess(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

function bytesIn(folders: string[], file: string, fields: RegExp): number {
  return folders
    .flatMap((folder) => [...readProcessFile(`${folder}/${file}`).matchAll(fields)])
    .reduce((sum, [, kibibytes]) => sum + Number(kibibytes) * 1024, 0);
}

/** `filesBytes` is what the processes keep in a file system that lives in memory. */
export function excessOf(folders: string[], limits: Limits, filesBytes = 0): Limit | undefined {
  if (folders.length > limits.processes) return "processes";
  const room = limits.memoryBytes - filesBytes;
  if (bytesIn(folders, "status", /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm) <= room) return undefined;
  // That counted pages once for each fork that shares them. The exact figure is slow to read.
  return bytesIn(folders, "smaps_rollup", /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)/gm) > room ? "memory" : undefined;
}
