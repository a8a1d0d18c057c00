import { formatBytes, limits } from "@runassay/core";
import { PatchError } from "../findings.ts";

const excesses = {
  patchedBytes: `The files that the patch writes take over ${formatBytes(limits.patchedBytes)}. Leave large files out.`,
  patchedLines: `The patch and the files that it edits have over ${limits.patchedLines} lines. Leave large files out.`,
  hunkComparisons: `Finding the hunks' places takes over ${limits.hunkComparisons} comparisons. Give them the right line numbers.`,
};

/** What applying one patch may still take. A short patch can copy, unpack or search a large file many times over. */
export class Allowance {
  readonly #spent = { patchedBytes: 0, patchedLines: 0, hunkComparisons: 0 };

  spend(limit: keyof typeof excesses, amount: number): void {
    if ((this.#spent[limit] += amount) > limits[limit]) throw new PatchError("PATCH_TOO_LARGE", excesses[limit]);
  }

  lines(text: string, end: string | RegExp): string[] {
    const lines = text.split(end, limits.patchedLines + 1);
    this.spend("patchedLines", lines.length);
    return lines;
  }
}
