import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { checkReceipt, RunassayError, type Statement } from "@runassay/core";
import { sha256Hex } from "@runassay/mesh/digest";
import { readInput, readText } from "../files.ts";
import { columns, print, type GlobalOptions } from "../output.ts";

interface Options extends GlobalOptions {
  key: string;
  patch?: string;
  base?: string;
}

async function treeOf(ref: string): Promise<string> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{tree}`];
  const found = await promisify(execFile)("git", args).catch(() => undefined);
  if (!found)
    throw new RunassayError(
      "INVALID_INPUT",
      `--base: git knows no ${ref} here. Run this in the checkout, or fetch it.`,
    );
  return found.stdout.trim();
}

/** Says how the receipt is about something else than the patch or base that the user named, if it is. */
async function mismatch({ subject }: Statement, { patch, base }: Options): Promise<string | undefined> {
  const digestOf = (name: string): Record<string, string> | undefined =>
    subject.find((entry) => entry.name === name)?.digest;
  if (patch !== undefined) {
    const bytes = await readInput(patch);
    // A command that reads the patch as text leaves out a byte order mark.
    const digests = [sha256Hex(bytes), sha256Hex(new TextDecoder().decode(bytes))];
    if (!digests.includes(digestOf("patch")?.sha256 ?? "")) return `The receipt is not about the patch in ${patch}.`;
  }
  if (base !== undefined && (await treeOf(base)) !== digestOf("base")?.gitTree) {
    return `The receipt is not about the tree of ${base}.`;
  }
  return undefined;
}

function describe({ predicate }: Statement): string {
  const conditions = Object.entries(predicate.conditions).map(([name, value]) => [name, JSON.stringify(value)]);
  const facts = [
    ["run", `${predicate.runId} (${predicate.kind}), ${predicate.phase} at ${predicate.finishedAt}`],
    ...conditions,
  ];
  return `The signature is good.\n\n${predicate.verdict}  ${predicate.summary}\n\n${columns(facts)}`;
}

/** The exit status says whether the receipt is genuine and about what was named, whatever its verdict. */
export async function check(file: string, options: Options): Promise<void> {
  const keys = options.key.includes("-----BEGIN") ? options.key : await readText(options.key);
  const checked = await checkReceipt(await readText(file), keys);
  const problem = checked.problem ?? (await mismatch(checked.statement, options));
  if (checked.statement && !problem) {
    const { runId, kind, phase, verdict, summary } = checked.statement.predicate;
    print(options, { valid: true, runId, kind, phase, verdict, summary, statement: checked.statement }, () =>
      describe(checked.statement),
    );
    return;
  }
  print(options, { valid: false, problem }, () => `NOT VALID  ${problem}`);
  process.exitCode = 1;
}
