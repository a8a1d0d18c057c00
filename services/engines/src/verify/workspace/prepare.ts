import type { SpecOf } from "@runassay/core";
import type { Conclusion, Job } from "../../job.ts";
import { preparedArtifact } from "./prepare-step.ts";
import { runSetup } from "./setup/run.ts";
import { openSite } from "./site.ts";
import { openStage } from "./stage/open.ts";
import { pack } from "./tree/archive.ts";
import type { Entries } from "./tree/entries.ts";
import { fetchCommit } from "./tree/fetch.ts";
import { commitEntries } from "./tree/git.ts";
import { archiveBase } from "./tree/source.ts";
import { WorkspaceError } from "./workspace.ts";

/** The engine of a prepare pod: fetches a commit or runs `setup`, and returns the files as an archive. */
export async function prepare(spec: SpecOf<"prepare">, job: Job): Promise<Conclusion> {
  await using resources = new AsyncDisposableStack();
  const site = openSite(job, resources);
  const deliver = (entries: Entries): Promise<unknown> =>
    job.artifact(preparedArtifact, "application/gzip", pack(entries));
  try {
    if (spec.step === "fetch") {
      const { repository, commit } = await fetchCommit(spec.git, site.scratch.folder(), site);
      await deliver(commitEntries(repository, commit));
      return { summary: `Fetched ${commit}.`, result: { commit } };
    }
    const base = await archiveBase(site, spec.archive);
    const stage = await openStage(site, { programs: spec.setup, needsSeal: false }, resources);
    await deliver(await runSetup({ site, stage, base, spec }, new Map(), "setup"));
    return { summary: "Ran setup." };
  } catch (error) {
    if (!(error instanceof WorkspaceError)) throw error;
    return { phase: "Failed", summary: error.message, findings: [error.finding] };
  }
}
