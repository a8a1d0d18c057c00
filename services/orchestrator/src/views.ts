import { RunassayError, type Artifact, type Item, type Run, type RunSummary, type Statement } from "@runassay/core";
import { batched, trustedJson } from "@runassay/mesh";
import type { Db, RunRow } from "./tables.ts";

export const summaryColumns = [
  "id",
  "kind",
  "phase",
  "verdict",
  "summary",
  "check_requested",
  "attempt",
  "worker",
  "parent_id",
  "progress_json",
  "created_at",
  "started_at",
  "finished_at",
] as const;

function timeOf(ms: number | null): string | undefined {
  return ms === null ? undefined : new Date(ms).toISOString();
}

export function summaryOf(row: Pick<RunRow, (typeof summaryColumns)[number]>): RunSummary {
  return {
    id: row.id,
    kind: row.kind,
    phase: row.phase,
    verdict: row.verdict,
    summary: row.summary,
    checkRequested: row.check_requested === 1,
    attempt: row.attempt,
    worker: row.worker ?? undefined,
    parentId: row.parent_id ?? undefined,
    progress: row.progress_json === null ? undefined : trustedJson(row.progress_json),
    createdAt: new Date(row.created_at).toISOString(),
    startedAt: timeOf(row.started_at),
    finishedAt: timeOf(row.finished_at),
  };
}

export async function storedItems(db: Db, runId: string): Promise<{ position: number; itemJson: string }[]> {
  return db
    .selectFrom("run_items")
    .select(["position", "item_json as itemJson"])
    .where("run_id", "=", runId)
    .orderBy("position")
    .execute();
}

/** The run as callers see it. A frozen run shows its items, but no outcome before that is signed. */
export async function runJson(db: Db, row: RunRow): Promise<string> {
  const stated = row.statement_json === null ? undefined : trustedJson<Statement>(row.statement_json).predicate;
  const stored = stated || row.attempt === 0 ? [] : await storedItems(db, row.id);
  const shown = row.state === "done" ? stated : undefined;
  return JSON.stringify({
    ...summaryOf(row),
    findings: shown?.findings ?? [],
    result: shown?.result ?? null,
    items: stated?.items ?? stored.map(({ itemJson }) => trustedJson<Item>(itemJson)),
  } satisfies Run);
}

export const readRun = batched(async (db: Db, ids: string[]) => {
  const runs = await db.selectFrom("runs").selectAll().where("id", "in", ids).execute();
  return ids.map((id) => runs.find((run) => run.id === id));
});

/** Another tenant's run is not found, just as one that never was. */
export async function findRun(db: Db, { tenant, runId }: { tenant: string; runId: string }): Promise<RunRow> {
  const row = /^[\w-]{1,64}$/.test(runId) ? await readRun(db, runId) : undefined;
  if (row?.tenant !== tenant)
    throw new RunassayError("NOT_FOUND", `There is no run ${JSON.stringify(runId.slice(0, 64))}.`);
  return row;
}

export function artifactsOf(db: Db, runId: string): Promise<Artifact[]> {
  return db
    .selectFrom("run_artifacts")
    .select(["name", "media_type as mediaType", "digest", "size_bytes as sizeBytes"])
    .where("run_id", "=", runId)
    .orderBy("name")
    .execute();
}
