import type { Tree } from "../trees/tree.ts";

/** One result, as a runner reported it. */
export interface Entry {
  /** Absolute, or from the tree's root. For Go it is the package's folder, and for Rust the crate's root. */
  file?: string | undefined;
  /** The names from the outermost suite to the test. Empty for a file or a package as a whole. */
  path: string[];
  /** `unexpected`: it passed, though it is marked as failing. */
  status: "passed" | "failed" | "skipped" | "unexpected";
  message?: string | undefined;
  /** It stands for a group of tests, as when a hook fails. */
  suite?: boolean | undefined;
  /** It is an example in a file of source. */
  inline?: boolean | undefined;
  /** It is a file that loaded, and checks nothing. */
  empty?: boolean | undefined;
  /** For a build that failed: the Go package, or how the paths of the Rust files at fault end. */
  unbuilt?: string[] | undefined;
}

/** A planted test or assertion that did not end as it must. `file` is the code at fault, where that is known. */
export interface Alarm {
  check: string;
  file?: string | undefined;
}

export interface Reading {
  entries: Entry[];
  alarms?: Alarm[];
}

export interface Heard {
  /** The text of each of this runner's reports, by file name, oldest first. */
  reports: [name: string, text: string][];
  /** Any file that the hooks left. */
  read(name: string): string;
  /** The start and the end of the command's output. Use it to explain a failure, never to find a pass. */
  output: string;
  /** The name of the planted tests, which a patch's author can't foresee. */
  plantedName: string;
}

/** A test runner. Its hook, in `assets/verify`, writes files named `*.NAME.report`. */
export interface Runner {
  name: string;
  /** Programs that get a shim, so that the hook survives a script that sets the same variables. */
  programs?: string[];
  /** How it joins a test's path into a name. */
  separator: string;
  read(heard: Heard): Reading;
  /** The files to write into a tree to plant tests, for a runner whose hook can't. */
  plant?(tree: Tree, plantedName: string): Promise<[path: string, text: string][]>;
}

export const unfinished = "The run ended before this did.";

/** A report without a last line that was cut off as it was written, and might read as another test's. */
export const wholeLines = (report: string): string => report.slice(0, report.lastIndexOf("\n") + 1);
