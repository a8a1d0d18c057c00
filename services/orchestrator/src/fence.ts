import { RunassayError } from "@runassay/core";
import { issueGrant, type Grant } from "@runassay/mesh";
import type { LeaseRef } from "@runassay/mesh/generated/runassay/v1/leases";
import type { SelectQueryBuilder } from "kysely";
import type { Context } from "./context.ts";
import type { Db, RunRow } from "./tables.ts";
import { readRun } from "./views.ts";

export function leaseLost({ runId }: LeaseRef): RunassayError {
  return new RunassayError("LEASE_LOST", `The lease on run ${runId} has ended.`);
}

/** A condition on a run, checked under the lock of the transaction that changes it. */
export type Fence = (run: RunRow) => boolean;

function heldBy(lease: LeaseRef, run: RunRow | undefined): RunRow {
  if (run?.lease_id !== lease.leaseId) throw leaseLost(lease);
  return run;
}

/** The run that a lease holds. */
export async function leasedRun(db: Db, lease: LeaseRef): Promise<RunRow> {
  return heldBy(lease, await readRun(db, lease.runId));
}

/** A query for runs that no one else can then change before the transaction ends. */
export function locking(
  { dialect }: Context,
  tx: Db,
  ids: string[],
): SelectQueryBuilder<{ runs: RunRow }, "runs", object> {
  // In one order everywhere, so that no two transactions wait for each other.
  const query = tx.selectFrom("runs").where("id", "in", ids).orderBy("id");
  // SQLite lets in one writer at a time, so its rows need no lock.
  return dialect === "postgres" ? query.forUpdate() : query;
}

export async function lockRuns(context: Context, tx: Db, ids: string[]): Promise<Map<string, RunRow>> {
  return new Map((await locking(context, tx, ids).selectAll().execute()).map((run) => [run.id, run]));
}

/** Makes an engine's writes in one transaction, or none of them if its lease has ended. */
export function withLease<T>(
  context: Context,
  lease: LeaseRef,
  write: (tx: Db, run: RunRow) => Promise<T>,
): Promise<T> {
  return context.db.transaction().execute(async (tx) => {
    const runs = await lockRuns(context, tx, [lease.runId]);
    return write(tx, heldBy(lease, runs.get(lease.runId)));
  });
}

/** A grant that lasts as long as the run's present attempt may. */
export function grantFor(
  { grantKey }: Context,
  run: RunRow,
  reach: Partial<Pick<Grant, "digests" | "collections">>,
): string {
  const { digests = [], collections = [] } = reach;
  return issueGrant(grantKey, { tenant: run.tenant, digests, collections, expiresAt: (run.deadline_at ?? 0) + 60_000 });
}
