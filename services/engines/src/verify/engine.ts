import { plainPath, type Result, type VerifySpec } from "@runassay/core";
import { canonicalJson, sha256Hex } from "@runassay/mesh";
import type { Conclusion, Engine, Job } from "../job.ts";
import { allResults, conclude, resultOf } from "./conclusion.ts";
import { finding, PatchError } from "./findings.ts";
import { judge } from "./judge/judge.ts";
import { applyPatch } from "./patch/apply.ts";
import { Trials } from "./trials.ts";
import { openWorkspace } from "./workspace/open.ts";
import { type Workspace, WorkspaceError } from "./workspace/workspace.ts";

/** What the caller chose, for the receipt. Variables may be secret, and hidden tests are, so those go by digest. */
function chosen({
  test,
  workdir,
  env,
  timeoutSeconds,
  mustPass,
  allowTestChanges,
  setupAfterPatch,
  hiddenTests,
}: VerifySpec): Result {
  const digestOf = (value: unknown): string => `sha256:${sha256Hex(canonicalJson(value))}`;
  return {
    command: test,
    workdir: plainPath(workdir) || ".",
    timeoutSeconds,
    ...(env && { env: { names: Object.keys(env).toSorted(), digest: digestOf(env) } }),
    ...(hiddenTests && { hiddenTests: { files: Object.keys(hiddenTests).length, digest: digestOf(hiddenTests) } }),
    exemptions: {
      ...(mustPass && { mustPass }),
      ...(allowTestChanges && { allowTestChanges }),
      ...(setupAfterPatch && { setupAfterPatch }),
    },
  };
}

async function applyAndJudge(spec: VerifySpec, job: Job, workspace: Workspace): Promise<Conclusion> {
  const trials = new Trials(spec, job, workspace);
  job.progress("Applying the patch");
  const { tree, repaired } = await applyPatch(spec.patch, trials.base, {
    workdir: plainPath(spec.workdir),
    env: job.env,
    signal: job.signal,
  });
  if (spec.setupAfterPatch) trials.setupOn = tree;
  const judgement = await judge(spec, tree, trials);
  if (repaired) {
    const message =
      "A hunk's line numbers or line endings were off, and it was applied at the one place where it fits. Plain `git apply` may refuse this patch.";
    judgement.findings.push(finding("PATCH_REPAIRED", message));
  }
  await job.artifact("tests.json", "application/json", allResults(trials));
  return conclude(judgement.findings, resultOf(judgement, trials));
}

function concludeEarly(error: unknown): Conclusion {
  if (error instanceof PatchError) return conclude([error.finding], null);
  // Patterns and JSON.stringify work on a stack of their own, which only such a file fills.
  if (error instanceof RangeError && error.message.includes("call stack")) {
    const message =
      "A file is too much to read: it has a string or comment of millions of parts, or nests thousands deep. Keep such data in a file of its own.";
    return conclude([finding("PATCH_TOO_LARGE", message)], null);
  }
  if (!(error instanceof WorkspaceError)) throw error;
  const verdict = error.finding.code === "PATCH_BREAKS_SETUP" ? "FAILED" : "NOT_RUN";
  return { verdict, findings: [error.finding], summary: error.finding.message.split("\n", 1)[0] ?? "" };
}

export const verify: Engine<VerifySpec> = async (spec, job) => {
  await job.artifact("patch.diff", "text/x-diff", spec.patch);
  const patch = { name: "patch", digest: { sha256: sha256Hex(spec.patch) } };
  const opened = await openWorkspace(spec, job).catch(concludeEarly);
  if ("summary" in opened) return { ...opened, subjects: [patch], conditions: chosen(spec) };

  await using workspace = opened;
  const conclusion = await applyAndJudge(spec, job, workspace).catch(concludeEarly);
  return {
    ...conclusion,
    subjects: [patch, ...workspace.subjects],
    conditions: { ...chosen(spec), ...workspace.conditions },
  };
};
