import { RunassayError } from "@runassay/core";
import { issueGrant, type Grant } from "@runassay/mesh";
import type { LeaseRef } from "@runassay/mesh/generated/runassay/v1/leases";
import type { Context } from "./context.ts";
import type { Db, RunRow } from "./tables.ts";

export function leaseLost({ runId }: LeaseRef): RunassayError {
  return new RunassayError("LEASE_LOST", `The lease on run ${runId} has ended.`);
}

/** The run that a lease holds. With `lock`, no one can end the lease before the transaction does. */
export async function leasedRun(db: Db, lease: LeaseRef, lock = false): Promise<RunRow> {
  const query = db.selectFrom("runs").selectAll().where("id", "=", lease.runId).where("lease_id", "=", lease.leaseId);
  const run = await (lock ? query.forUpdate() : query).executeTakeFirst();
  if (!run) throw leaseLost(lease);
  return run;
}

/** Makes an engine's writes in one transaction, or none of them if its lease has ended. */
export function withLease<T>(
  { db, dialect }: Context,
  lease: LeaseRef,
  write: (tx: Db, run: RunRow) => Promise<T>,
): Promise<T> {
  // SQLite lets in one writer at a time, so its rows need no lock.
  return db.transaction().execute(async (tx) => write(tx, await leasedRun(tx, lease, dialect === "postgres")));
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
