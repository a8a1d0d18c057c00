import type { Finding, Result, Subject } from "@runassay/core";
import type { Ending } from "../../sandbox/command.ts";

/** A file's content, or a symbolic link's target, with git's mode. */
export interface TreeFile {
  content: Uint8Array;
  mode: "100644" | "100755" | "120000";
}

/** How a tree differs from the base, by slash-separated path from its root. `null` deletes. */
export type Changes = ReadonlyMap<string, TreeFile | null>;

/** Folders as the test command sees them. */
export interface Places {
  tree: string;
  /** Read-only: the verifier's hooks and shims. */
  tools: string;
  /** Empty and writable: where runners put their results. */
  reports: string;
}

export interface Launch {
  argv: string[];
  /** Added to the sandbox's own few variables. */
  env: Record<string, string>;
  /** What to put in the tools folder. */
  tools: ReadonlyMap<string, TreeFile>;
  /** Folders to put ahead of the toolchain's PATH. */
  pathPrefix?: string[];
}

export interface Trial {
  changes: Changes;
  /** The tree holds nothing of the patch and no hidden test, so what it builds may be kept for later trials. */
  trusted?: boolean;
  /** Use the dependencies that `setup` installs on the base with these changes. Throws PATCH_BREAKS_SETUP. */
  setupOn?: Changes;
  launch(places: Places): Launch;
  /** Standard output and error as they come. Nothing else keeps them. */
  onOutput(chunk: Uint8Array, stream: "stdout" | "stderr"): void;
}

export type { Ending };

export interface TrialResult {
  ending: Ending;
  durationMs: number;
  /** The regular files left in the reports folder, by relative path. */
  reports: ReadonlyMap<string, Uint8Array>;
}

/** A base tree with its dependencies, and a fenced place to run commands on variants of it. */
export interface Workspace extends AsyncDisposable {
  /** The base's own files, without installed dependencies. */
  readonly basePaths: readonly string[];
  readBase(path: string): Promise<TreeFile | undefined>;
  /** Equal for workspaces that would give the base one outcome: source, dependencies, toolchain and limits. */
  readonly identity: string;
  /** For the receipt: `base`, with its `gitTree` and, where known, its `gitCommit`. */
  readonly subjects: Subject[];
  /** For the receipt: isolation, toolchain and setup. */
  readonly conditions: Result;
  /** Runs in the spec's workdir, within its time-out. Trials take turns, and none sees another's processes or writes. */
  run(trial: Trial): Promise<TrialResult>;
}

/** No workspace could be had, so the verdict is NOT_RUN with this finding. */
export class WorkspaceError extends Error {
  override readonly name = "WorkspaceError";
  readonly finding: Finding;

  constructor(finding: Finding, options?: ErrorOptions) {
    super(finding.message, options);
    this.finding = finding;
  }
}
