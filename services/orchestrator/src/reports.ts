import type { Artifact, Progress } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import type { ReportRequest } from "@runassay/mesh/generated/runassay/v1/leases";
import { topics, type Context } from "./context.ts";
import { recordEvents } from "./events.ts";
import { withLease } from "./fence.ts";
import type { Db, RunRow } from "./tables.ts";

/** Keeps a statement's parameters under both databases' limits. */
function* batches<T>(values: T[]): Iterable<T[]> {
  for (let at = 0; at < values.length; at += 1000) yield values.slice(at, at + 1000);
}

export async function storeArtifacts(tx: Db, { id, tenant }: RunRow, artifacts: Artifact[]): Promise<void> {
  const rows = artifacts.map(({ name, mediaType, digest, sizeBytes }) => {
    return { tenant, run_id: id, name, media_type: mediaType, digest, size_bytes: sizeBytes };
  });
  for (const batch of batches(rows)) {
    await tx
      .insertInto("run_artifacts")
      .values(batch)
      .onConflict((conflict) =>
        conflict.columns(["run_id", "name"]).doUpdateSet((row) => ({
          media_type: row.ref("excluded.media_type"),
          digest: row.ref("excluded.digest"),
          size_bytes: row.ref("excluded.size_bytes"),
        })),
      )
      .execute();
  }
}

/** Stores progress as events, and gives the sequence that the caller must set on the run. */
export async function storeProgress(tx: Db, run: RunRow, progressJson: string[]): Promise<number> {
  const events = progressJson.map((json) => ({ ...trustedJson<Progress>(json), type: "progress" as const }));
  const sequence = run.sequence + events.length;
  await recordEvents(tx, { ...run, sequence }, events);
  return sequence;
}

/** Stores what an engine has done so far. Sending a report twice does no harm. */
export async function storeReport(context: Context, report: ReportRequest): Promise<void> {
  const sequence = await withLease(context, report, async (tx, run) => {
    await storeArtifacts(tx, run, report.artifacts);
    for (const batch of batches(report.items)) {
      await tx
        .insertInto("run_items")
        .values(
          batch.map(({ position, itemJson }) => ({
            tenant: run.tenant,
            run_id: run.id,
            position,
            item_json: itemJson,
          })),
        )
        .onConflict((conflict) =>
          conflict.columns(["run_id", "position"]).doUpdateSet((row) => ({ item_json: row.ref("excluded.item_json") })),
        )
        .execute();
    }
    const next = {
      sequence: await storeProgress(tx, run, report.progressJson),
      progress_json: report.progressJson.at(-1),
    };
    await tx.updateTable("runs").set(next).where("id", "=", run.id).execute();
    return next.sequence;
  });
  context.bus.publish(topics.run(report.runId), sequence);
}
