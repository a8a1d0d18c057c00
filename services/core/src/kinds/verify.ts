import * as z from "zod";
import { limits } from "../limits.ts";
import { Digest, Label, TreePath } from "../names.ts";
import { defineKind } from "./kind.ts";
import { inferToolchain } from "./toolchain.ts";

const withoutNul = (text: string): boolean => !text.includes("\0");
const Word = z.string().max(limits.wordLength).refine(withoutNul, "must not contain a NUL character");

const FilePath = TreePath.refine(
  (path) => path.startsWith("/") || path.split("/").every((part) => part !== "" && part !== "."),
  'must be a plain path such as "src/a.js", without "./", a doubled slash or a final slash',
);

/** The folders that lead to a path, outermost first. */
export function foldersOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

/** A path that one entry makes a file and another needs as a folder. */
export function fileFolderClash(paths: Iterable<string>): string | undefined {
  const files = new Set(paths);
  return files
    .values()
    .flatMap(foldersOf)
    .find((folder) => files.has(folder));
}

const Files = z.record(FilePath, z.string().max(limits.specBytes)).superRefine((files, context) => {
  const clash = fileFolderClash(Object.keys(files));
  if (clash) context.addIssue({ code: "custom", path: [clash], message: "is both a file and a folder; rename one" });
});

export const Command = z
  .array(Word)
  .min(1, 'is empty; give the program and its arguments, such as ["npm", "test"]')
  .max(limits.commandWords)
  .refine(([program]) => program?.trim() !== "", "names no program; put one first")
  .refine(
    ([program = ""]) => !/^[^/\s]+\s+\S/.test(program),
    'has several words as its program; give each word apart, as in ["npm", "test"], or use ["sh", "-c", "…"]',
  )
  .refine(([program = ""]) => !/^\w+=/.test(program), "starts with a variable; move it to env");

const GitUrl = z
  .string()
  .max(2048)
  .superRefine((text, context) => {
    const url = URL.parse(text);
    if (!url || !["https:", "http:", "file:"].includes(url.protocol) || !/^\w+:\/\//.test(text)) {
      context.addIssue({ code: "custom", message: 'must be an address such as "https://host/owner/name.git"' });
    } else if (url.username || url.password) {
      const message = "must not hold a user name or password; have the administrator bind a git Secret to the tenant";
      context.addIssue({ code: "custom", message });
    }
  });

const GitRef = z
  .string()
  .max(255)
  .refine(
    (ref) => /^[^-\p{Cc}\s~^:?*[\\][^\p{Cc}\s~^:?*[\\]*$/u.test(ref) && !/\.\.|@\{/.test(ref),
    'must be a branch, a tag or a full commit id, such as "main"',
  );

export const Source = z
  .strictObject({
    files: Files.optional().describe("The tree inline: each file's path and text."),
    git: z
      .strictObject({
        url: GitUrl.describe("The repository's https address."),
        ref: GitRef.describe("A branch, tag or commit."),
      })
      .optional()
      .describe("A git repository."),
    archive: Digest.optional().describe("The digest of an uploaded tar.gz."),
  })
  .refine((source) => Object.keys(source).length === 1, "needs exactly one of files, git and archive");

const VariableName = z
  .string()
  .max(255)
  .regex(/^[A-Za-z_]\w*$/, "must be a variable's name: letters, digits and underscores, and no digit first");

const Fields = z.strictObject({
  source: Source.describe("The tree before the patch: exactly one of files, git and archive."),
  patch: z.string().max(limits.specBytes).regex(/\S/, "is empty; give a unified diff").describe("A unified diff."),
  test: Command.describe('The test command, as argv: ["npm", "test"].'),
  setup: Command.optional().describe("Installs dependencies on the base, with network access."),
  setupAfterPatch: z.boolean().optional().describe("Runs setup on the patched tree too, for new dependencies."),
  workdir: TreePath.optional().describe("The folder that the commands run in."),
  env: z
    .record(VariableName, Word)
    .refine((env) => Object.keys(env).length <= limits.variables, `may have at most ${limits.variables} variables`)
    .optional()
    .describe("Variables for the commands."),
  mustPass: z
    .array(z.string().min(1).max(limits.testNameLength))
    .max(limits.mustPassNames)
    .optional()
    .describe("Tests that the patch must fix. By default, all that fail on the base."),
  hiddenTests: Files.optional().describe("Test files added after the patch, and never shown."),
  allowTestChanges: z
    .array(TreePath)
    .max(limits.allowedTestPaths)
    .optional()
    .describe("Test files or folders that the patch may rewrite."),
  toolchain: Label.optional().describe("node, python, go, rust or the administrator's own. Inferred if absent."),
  timeoutSeconds: z.int().min(1).max(limits.testSeconds).default(600).describe("For each test run."),
});

const Terms = Fields.omit({ patch: true });

function checkTerms({ source: { files }, hiddenTests, workdir, ...spec }: VerifyTerms, context: z.RefinementCtx): void {
  const refuse = (field: string, message: string): void => context.addIssue({ code: "custom", path: [field], message });
  if (spec.setupAfterPatch && !spec.setup) refuse("setupAfterPatch", "needs setup; give that command too");
  if (!files) return;
  const paths = Object.keys(files);
  const clash = hiddenTests && fileFolderClash([...paths, ...Object.keys(hiddenTests)]);
  if (clash) refuse("hiddenTests", `makes ${JSON.stringify(clash)} both a file and a folder; rename one`);
  const folder = plainPath(workdir);
  if (folder && !paths.some((path) => path.startsWith(`${folder}/`))) {
    refuse("workdir", "is not a folder of source.files; name one that holds a file");
  }
}

/** All of a verify spec but its patch. */
export const VerifyTerms = Terms.superRefine(checkTerms);
export type VerifyTerms = z.output<typeof Terms>;

export const VerifySpec = Fields.superRefine(checkTerms);
export type VerifySpec = z.output<typeof VerifySpec>;

/** A tree path without "./" and spare slashes. The root is "". */
export function plainPath(path = ""): string {
  return path
    .split("/")
    .filter((part) => part !== "" && part !== ".")
    .join("/");
}

export function toolchainOf(spec: VerifySpec): string {
  return spec.toolchain ?? inferToolchain(spec);
}

export const verify = defineKind({
  spec: VerifySpec.describe("Judge a patch by running tests before and after it."),
  pool: (spec) => `verify-${toolchainOf(spec)}`,
  timeoutSeconds: (spec) => 10 * spec.timeoutSeconds + 1800,
  checkRequested: () => true,
  digests: ({ source }) => (source.archive ? [source.archive] : []),
  localCredentials: "source",
  singleUse: true,
});
