import { treePathProblem } from "@runassay/core";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { diffOf } from "../../../../test/support/diff.ts";
import { fuzz, mutated } from "../../../../test/support/fuzz.ts";
import { patchCases } from "../../../../test/support/patch-cases.ts";
import { PatchError } from "../../src/verify/findings.ts";
import { apply } from "./patching.ts";

const lookalikes = ["-- x", "++ y", "-- a/f", "++ b/f", "@@ z", "@@ -1 +1 @@", "```", "\\", "- ", "diff --git a/f b/f"];
const line = fc.constantFrom("a", "a", "b", "", " ", "\t", "a\r", "é", "\uFEFFa", "a\u2028", "a\rb", ...lookalikes);
const text = fc
  .tuple(fc.array(line, { maxLength: 14, size: "max" }), fc.constantFrom("", "\n", "\n", "\n", "\0"))
  .map(([lines, end]) => lines.join("\n") + end);
const names = ["f", "g", "a/f", "b/f", "a/b/f", "x y", "x b/y", "é", 'q"', "t\t", "s ", "-", "constructor"];
const bytes = (content: string | null) => content && Buffer.from(content).toString("latin1");

/** Each file's text before and after, where "moved" is the old text of the next file. */
const histories = fc.uniqueArray(
  fc.tuple(fc.constantFrom(...names), fc.option(text), fc.oneof(text, text, fc.constantFrom(null, "moved"))),
  { selector: ([name]) => name, minLength: 1, maxLength: 6 },
);
const flags = fc.tuple(fc.constantFrom("-U0", "-U1", "-U3"), fc.constantFrom("-M", "-C", "--no-renames"));

it("gives exactly the tree that git made the diff of", () =>
  fuzz(
    40,
    fc.asyncProperty(histories, flags, async (history, options) => {
      const base = Object.fromEntries(history.flatMap(([name, old]) => (old === null ? [] : [[name, old]])));
      const edits = history
        .map(([name, old, fresh], at) => [name, old, fresh === "moved" ? (history[at + 1]?.[1] ?? null) : fresh])
        .filter(([, old, fresh]) => old !== fresh);
      fc.pre(edits.length > 0);
      const patch = diffOf(base, Object.fromEntries(edits.map(([name, , fresh]) => [name, fresh])), ...options);
      expect(await apply(base, patch), patch).toEqual(
        Object.fromEntries(edits.map(([name, , fresh]) => [name, bytes(fresh)])),
      );
    }),
  ));

const real = [...patchCases(), ...patchCases("unusual.jsonl")].map(({ verify }) => ({
  files: verify.source.files,
  patch: verify.patch,
}));
const outcome = (files: any, patch: string) =>
  apply(files, patch).catch((error) => (error instanceof PatchError ? error : Promise.reject(error)));
const counts = /^@@ -\d+(,\d+)? \+\d+(,\d+)? @@/gm;
const dressings: ((patch: string) => string)[] = [
  (patch) => `Here:\n\n- one\n\n\`\`\`diff\n${patch}\`\`\`\n\n- That is all.\n`,
  (patch) => patch.replaceAll(counts, (header) => header.replaceAll(/,\d+/g, ",1")),
  (patch) => patch.replaceAll(counts, (header) => header.replaceAll(/,\d+/g, ",99")),
  (patch) => patch.replaceAll(/^ $/gm, ""),
  (patch) => patch.replaceAll(/^index .*\n/gm, ""),
  (patch) => `\uFEFF${patch}`,
];

it("reads a real patch alike, however an agent dresses it", () =>
  fuzz(
    100,
    fc.asyncProperty(
      fc.constantFrom(...real.filter(({ patch }) => /^(diff|---) /.test(patch) && patch.endsWith("\n"))),
      fc.subarray(dressings, { minLength: 1 }),
      async ({ files, patch }, chosen) => {
        const plain = await outcome(files, patch);
        fc.pre(!(plain instanceof PatchError));
        expect(
          await apply(
            files,
            chosen.reduce((dressed, dress) => dress(dressed), patch),
          ),
        ).toEqual(plain);
      },
    ),
  ));

const pieces = [
  "/dev/null",
  ".git/",
  "x".repeat(300),
  "new mode 160000\n",
  "rename to ../x\n",
  "copy from f\n",
  "GIT binary patch\nliteral 1\n",
  "\\ No newline\n",
  "@@\n",
  '"\\777"',
  "--- a\n+++ b\n",
];

it("applies a damaged patch inside the tree, or says what is wrong with it", () =>
  fuzz(
    300,
    fc.asyncProperty(
      fc
        .constantFrom(...real)
        .chain(({ files, patch }) => fc.tuple(fc.constant(files), mutated(fc.constant(patch), pieces))),
      async ([files, patch]) => {
        const result = await outcome(files, patch);
        expect(result instanceof PatchError ? result.finding.code : "PATCH_").toMatch(/^PATCH_/);
        for (const path of result instanceof PatchError ? [] : Object.keys(result)) {
          expect(treePathProblem(path)).toBeUndefined();
          expect(path.split("/").filter((part) => /^\.?$/.test(part) || Buffer.byteLength(part) > 255)).toEqual([]);
        }
      },
    ),
  ));
