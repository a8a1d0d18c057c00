import type { Result, SpecInputOf } from "@runassay/core";
import type { Job } from "../../job.ts";
import { WorkspaceError } from "./workspace.ts";

/** The artifact in which a prepare step returns its files. */
export const preparedArtifact = "prepared.tar.gz";

/** Has another pod do a step that needs the network. Its log becomes this run's too, and its failure is thrown. */
export async function runPrepareStep(
  job: Job,
  node: string,
  spec: SpecInputOf<"prepare">,
): Promise<{ digest: string; result: Result | null }> {
  const { run, artifacts } = await job.child(node, "prepare", spec);
  const log = artifacts.find(({ name }) => name.startsWith("logs/"));
  if (log) await job.artifact(`logs/${node}.log`, log.mediaType, job.read(log.digest));
  const prepared = artifacts.find(({ name }) => name === preparedArtifact);
  if (prepared && run.phase === "Succeeded") return { digest: prepared.digest, result: run.result };
  throw new WorkspaceError(
    run.findings[0] ?? { code: "PREPARE_FAILED", message: `The ${spec.step} step: ${run.summary}` },
  );
}
