import type { Artifact, Progress } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import type { ReportRequest } from "@runassay/mesh/generated/runassay/v1/leases";
import { topics, type Context } from "./context.ts";
import { recordEvents, type NewEvent } from "./events.ts";
import { withLease } from "./fence.ts";
import { insertRows, type Db, type RunRow } from "./tables.ts";

export function storeArtifacts(tx: Db, { id, tenant }: RunRow, artifacts: Artifact[]): Promise<void> {
  const rows = artifacts.map(({ name, mediaType, digest, sizeBytes }) => {
    return { tenant, run_id: id, name, media_type: mediaType, digest, size_bytes: sizeBytes };
  });
  return insertRows(rows, (some) =>
    tx
      .insertInto("run_artifacts")
      .values(some)
      .onConflict((conflict) =>
        conflict.columns(["run_id", "name"]).doUpdateSet((row) => ({
          media_type: row.ref("excluded.media_type"),
          digest: row.ref("excluded.digest"),
          size_bytes: row.ref("excluded.size_bytes"),
        })),
      ),
  );
}

export function progressEvents(progressJson: string[]): NewEvent[] {
  return progressJson.map((json) => ({ ...trustedJson<Progress>(json), type: "progress" }));
}

/** Stores what an engine has done so far. Sending a report twice does no harm. */
export async function storeReport(context: Context, report: ReportRequest): Promise<void> {
  const sequence = await withLease(context, report, async (tx, run) => {
    await storeArtifacts(tx, run, report.artifacts);
    const items = report.items.map(({ position, itemJson }) => {
      return { tenant: run.tenant, run_id: run.id, position, item_json: itemJson };
    });
    await insertRows(items, (some) =>
      tx
        .insertInto("run_items")
        .values(some)
        .onConflict((conflict) =>
          conflict.columns(["run_id", "position"]).doUpdateSet((row) => ({ item_json: row.ref("excluded.item_json") })),
        ),
    );
    const next = { sequence: run.sequence + report.progressJson.length, progress_json: report.progressJson.at(-1) };
    await recordEvents(tx, [{ ...run, ...next }], () => progressEvents(report.progressJson));
    await tx.updateTable("runs").set(next).where("id", "=", run.id).execute();
    return next.sequence;
  });
  context.bus.publish(topics.run(report.runId), sequence);
}
