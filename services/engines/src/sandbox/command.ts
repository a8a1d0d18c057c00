import { defaultLimits, formatBytes, parseInput } from "@runassay/core";
import * as z from "zod";

export interface Limits {
  seconds: number;
  memoryBytes: number;
  processes: number;
  outputBytes: number;
}

/** A program to run behind a fence. Paths are as the program sees them. */
export interface Command {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** Folders to put ahead of PATH. */
  pathPrefix: string[];
  limits: Limits;
  /** Aborting ends every process, and then the run throws the signal's reason. */
  signal: AbortSignal;
  onOutput(chunk: Uint8Array, stream: "stdout" | "stderr"): void;
}

export type Limit = "time" | "memory" | "processes" | "output";

/** How the command ended, as seen from outside and not as the command says. */
export type Ending =
  | { by: "exit"; code: number }
  | { by: "signal"; signal: string }
  | { by: "launch"; reason: string }
  | { by: "limit"; limit: Limit; allowed: string };

/** The fence itself failed, which says nothing of the command. */
export class SandboxError extends Error {
  override readonly name = "SandboxError";
}

const MiB = 1024 * 1024;
const Count = z.coerce.number().int().positive();
const LimitSettings = z.object({
  RUNASSAY_LIMIT_MEMORY_MB: Count.default(defaultLimits.RUNASSAY_LIMIT_MEMORY_MB),
  RUNASSAY_LIMIT_PROCESSES: Count.default(defaultLimits.RUNASSAY_LIMIT_PROCESSES),
  RUNASSAY_LIMIT_OUTPUT_MB: Count.default(defaultLimits.RUNASSAY_LIMIT_OUTPUT_MB),
});

/** The limits that the machine's owner sets, and the time that the caller does. */
export function limitsFrom(env: NodeJS.ProcessEnv, seconds: number): Limits {
  const settings = parseInput(LimitSettings, env);
  return {
    seconds,
    memoryBytes: settings.RUNASSAY_LIMIT_MEMORY_MB * MiB,
    processes: settings.RUNASSAY_LIMIT_PROCESSES,
    outputBytes: settings.RUNASSAY_LIMIT_OUTPUT_MB * MiB,
  };
}

export function overLimit(limit: Limit, limits: Limits): Ending {
  const allowed = {
    time: `${limits.seconds} s`,
    memory: formatBytes(limits.memoryBytes),
    processes: `${limits.processes} processes`,
    output: formatBytes(limits.outputBytes),
  }[limit];
  return { by: "limit", limit, allowed };
}

export function describeEnding(ending: Ending): string {
  if (ending.by === "exit") return `exited with status ${ending.code}`;
  if (ending.by === "signal") return `was ended by ${ending.signal}`;
  if (ending.by === "launch") return `could not start (${ending.reason})`;
  return `went past the ${ending.limit} limit of ${ending.allowed}`;
}

function shellQuote(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/**
 * The shell script that becomes the command. Its first line on descriptor 3 is "started" or the
 * reason why not, and is written before any untrusted code runs.
 */
export function launchScript({ argv, cwd, env, pathPrefix }: Command): string {
  return [
    `refuse() { printf '%s\\n' "$1" >&3; exit 127; }`,
    `cd ${shellQuote(cwd)} 2>/dev/null || refuse 'the working folder does not exist'`,
    "ulimit -c 0",
    ...Object.entries(env).map(([name, value]) => `export ${shellQuote(`${name}=${value}`)}`),
    ...pathPrefix.toReversed().map((folder) => `export PATH=${shellQuote(folder)}:"$PATH"`),
    `set -- ${argv.map(shellQuote).join(" ")}`,
    `case $1 in */*) [ -f "$1" ] && [ -x "$1" ] ;; *) command -v "$1" >/dev/null ;; esac ||`,
    `  refuse "$1 is not found, or is not executable"`,
    "echo started >&3 || exit",
    `exec "$@" 3>&-`,
    "",
  ].join("\n");
}
