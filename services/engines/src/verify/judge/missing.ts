import { clip } from "@runassay/core";
import { finding, type Judged } from "../findings.ts";

export interface Missing {
  kind: "program" | "module";
  name: string;
}

/** Who should supply a missing thing: the `project`'s source, and so the patch, or the `environment`. */
export type Owner = "environment" | "unknown" | "project";

const patterns: [Missing["kind"], RegExp][] = [
  ["program", /(?<![^\s:'"])([^\s:'"]{1,200}): (?:command )?not found\s*$/gm],
  ["program", /^(?:make(?:\[\d+\])?|(?:\/usr\/bin\/)?env): ['‘]?([^\s:'’]+)['’]?: No such file or directory/gm],
  [
    "program",
    /\bspawn(?:Sync)? (\S+) ENOENT|exec: "([^"]+)": executable file not found|linker `([^`]+)` not found|no such command: `([^`]+)`/g,
  ],
  ["module", /Cannot find (?:module|package) ['"]([^'"]+)['"]|Failed to (?:resolve import "([^"]+)"|load url (\S+))/g],
  [
    "module",
    /No module named '?([\w.]+)|Test environment (\S+) cannot be found|(?:Module|Preset) (\S+) (?:in the \w+ option was )?not found/g,
  ],
  [
    "module",
    /(?:no required module provides|cannot find module providing|entry for module providing) package ([^\s;:]+)|package (\S+) is not in (?:std|GOROOT)/g,
  ],
  [
    "module",
    /(?<![\w./-])([\w./-]{1,200})@v\S{1,200}: (?:Get "|module lookup disabled|missing go\.sum|reading )|go: downloading (go[\d.]+)/g,
  ],
  [
    "module",
    /failed to (?:load (?:source|manifest) for dependency|get|download) `([^`]+)`|no matching package named `([^`]+)`/g,
  ],
];

/** The programs and modules that a text says are missing. These are the project's words, not the verifier's. */
export function missingIn(text = ""): Missing[] {
  return patterns.flatMap(([kind, pattern]) =>
    Array.from(text.matchAll(pattern).take(20), (match) => ({
      kind,
      name: clip(match.slice(1).find(Boolean) ?? "", 200),
    })),
  );
}

/** What is missing with the patch, and was on the base too. What the environment lacks comes before the project's own. */
export function missingOnBoth(
  base: string | undefined,
  patched: string | undefined,
  ownerOf: (missing: Missing, said: string) => Owner,
): (Missing & { owner: Owner }) | undefined {
  const before = new Set(missingIn(base).map(({ name }) => name));
  const both = missingIn(before.size > 0 ? patched : "")
    .filter(({ name }) => before.has(name))
    .map((missing) => ({ ...missing, owner: ownerOf(missing, patched ?? "") }));
  return both.find(({ owner }) => owner === "environment") ?? both.find(({ owner }) => owner === "unknown") ?? both[0];
}

export function missingFinding(
  { kind, name, owner }: Missing & { owner?: Owner },
  witness = "The test command says",
): Judged {
  if (owner === "unknown") {
    return finding(
      "MODULE_IN_DOUBT",
      `The module ${JSON.stringify(name)} is missing on both sides, and may be a package or the project's own. Install it with setup, or write it where the tests find it.`,
    );
  }
  const message = `${witness} that the ${kind} ${JSON.stringify(name)} is missing, which is not the patch's doing. Install it with setup, or choose a toolchain that has it.`;
  return finding(kind === "program" ? "MISSING_PROGRAM" : "MISSING_MODULE", message);
}

/** The failure of a test that calls for code which is not written yet: the patch's job, not the environment's. */
export const unwrittenCode =
  /cannot import name|does not provide an export|has no (attribute|field or method|exported member)|is not a (function|constructor)|undefined: |error\[E\d+\]|SyntaxError|IndentationError|syntax error|\.go:\d+:\d+: /;
