import * as z from "zod";
import { limits } from "../limits.ts";
import { Digest, Label, TreePath } from "../names.ts";
import { defineKind } from "./kind.ts";

const Files = z.record(TreePath, z.string().max(limits.specBytes));

const Command = z
  .array(z.string().max(8192))
  .min(1, 'is empty; give the program and its arguments, such as ["npm", "test"]')
  .max(256)
  .refine(([program]) => program?.trim() !== "", "names no program; put one first");

const Source = z
  .strictObject({
    files: Files.optional().describe("The tree inline: each file's path and text."),
    git: z
      .strictObject({
        url: z.string().min(1).max(2048).describe("The repository's address."),
        ref: z.string().min(1).max(255).describe("A branch, tag or commit."),
      })
      .optional()
      .describe("A git repository."),
    archive: Digest.optional().describe("The digest of an uploaded tar.gz."),
  })
  .refine((source) => Object.keys(source).length === 1, "needs exactly one of files, git and archive");

export const VerifySpec = z.strictObject({
  source: Source.describe("The tree before the patch: exactly one of files, git and archive."),
  patch: z.string().max(limits.specBytes).regex(/\S/, "is empty; give a unified diff").describe("A unified diff."),
  test: Command.describe('The test command, as argv: ["npm", "test"].'),
  setup: Command.optional().describe("Installs dependencies on the base, with network access."),
  workdir: TreePath.optional().describe("The folder that the commands run in."),
  env: z.record(z.string().max(255), z.string().max(8192)).optional().describe("Variables for the commands."),
  mustPass: z
    .array(z.string().min(1).max(1024))
    .max(10_000)
    .optional()
    .describe("Tests that the patch must fix. By default, all that fail on the base."),
  hiddenTests: Files.optional().describe("Test files added after the patch, and never shown."),
  allowTestChanges: z.array(TreePath).max(1000).optional().describe("Test files that the patch may rewrite."),
  toolchain: Label.optional().describe("node, python, go, rust or the administrator's own. Inferred if absent."),
  timeoutSeconds: z.int().min(1).max(7200).default(600).describe("For each test run."),
});
export type VerifySpec = z.output<typeof VerifySpec>;

function toolchainOf({ toolchain, test }: VerifySpec): string {
  return toolchain ?? (test.some((word) => /\b(python|pytest)/.test(word)) ? "python" : "node");
}

export const verify = defineKind({
  spec: VerifySpec.describe("Judge a patch by running tests before and after it."),
  pool: (spec) => `verify-${toolchainOf(spec)}`,
  timeoutSeconds: (spec) => 10 * spec.timeoutSeconds + 1800,
  checkRequested: () => true,
  digests: ({ source }) => (source.archive ? [source.archive] : []),
  singleUse: true,
});
