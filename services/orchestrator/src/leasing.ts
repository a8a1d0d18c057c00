import { randomUUID } from "node:crypto";
import { hasCode, limits, RunassayError, type Finding } from "@runassay/core";
import type { AcquireRequest, Lease } from "@runassay/mesh/generated/runassay/v1/leases";
import { sql } from "kysely";
import { queueDueAt, requireKind, waitingSummary } from "./admission.ts";
import type { Context } from "./context.ts";
import { credentialsFor } from "./credentials.ts";
import { announce, recordEvents } from "./events.ts";
import { enforceCap, nextInTurn } from "./fairness.ts";
import { grantFor } from "./fence.ts";
import { finish, unconcluded, type Fence } from "./finishing.ts";
import type { Db, RunRow } from "./tables.ts";
import { storedItems } from "./views.ts";

/** Locks the worker's row, and says whether the worker was still in service. */
export async function touchWorker(tx: Db, name: string, retire: boolean): Promise<boolean> {
  const seen = { retired: Number(retire), seen_at: Date.now() };
  const row = await tx
    .insertInto("workers")
    .values({ name, ...seen })
    .onConflict((conflict) => conflict.column("name").doUpdateSet(seen).where("workers.retired", "=", 0))
    .returning("name")
    .executeTakeFirst();
  return row !== undefined;
}

function takeNext(context: Context, tx: Db, { worker, pool }: AcquireRequest): Promise<RunRow | undefined> {
  const now = Date.now();
  return tx
    .updateTable("runs")
    .set((column) => ({
      state: "leased",
      phase: "Running",
      summary: "Running.",
      worker,
      lease_id: randomUUID(),
      due_at: now + context.timing.leaseMs,
      deadline_at: column("timeout_ms", "+", now),
      started_at: sql<number>`coalesce(started_at, ${now})`,
      attempt: column("attempt", "+", 1),
      sequence: column("sequence", "+", 1),
    }))
    .where("id", "=", nextInTurn(context, tx, pool))
    .returningAll()
    .executeTakeFirst();
}

/** Gives the worker the pool's next queued run, if there is one. */
export async function lease(context: Context, request: AcquireRequest): Promise<Lease | undefined> {
  const taking = context.db.transaction().execute(async (tx) => {
    const run = await takeNext(context, tx, request);
    if (!run) return undefined;
    // A local process fences each run in a sandbox of its own, so it is never used up.
    if (!context.owner && !(await touchWorker(tx, request.worker, requireKind(run.kind).singleUse ?? false))) {
      throw new RunassayError("FORBIDDEN", `${request.worker} is retired, and gets no further lease.`);
    }
    await recordEvents(tx, run, [{ type: "started", message: `Started on ${request.worker}.` }]);
    const inputs = await tx.selectFrom("run_inputs").selectAll().where("run_id", "=", run.id).executeTakeFirstOrThrow();
    const items = run.attempt > 1 ? await storedItems(tx, run.id) : [];
    await enforceCap(context, tx, run, "leased");
    return { run, inputs, items };
  });
  // Another lease took the tenant's last place first. The run stays queued.
  const taken = await taking.catch((error: unknown) =>
    hasCode(error, "RATE_LIMITED") ? undefined : Promise.reject(error),
  );
  if (!taken) return undefined;

  const { run, inputs, items } = taken;
  context.lastServed.set(run.pool, run.tenant);
  context.metrics.started(run);
  announce(context, run);
  const kind = requireKind(run.kind);
  const spec: unknown = JSON.parse(inputs.spec_json);
  return {
    runId: run.id,
    leaseId: run.lease_id ?? "",
    tenant: run.tenant,
    kind: run.kind,
    specJson: inputs.spec_json,
    hostJson: inputs.host_json ?? undefined,
    credentialsJson: JSON.stringify(
      await credentialsFor(
        context,
        { ...run, sealed: inputs.credentials },
        kind.credentials ?? (context.owner && kind.localCredentials),
      ),
    ),
    attempt: run.attempt,
    items,
    grant: grantFor(context, run, { digests: kind.digests?.(spec), collections: kind.collections?.(spec) }),
    traceparent: run.traceparent ?? undefined,
    durationMs: context.timing.leaseMs,
  };
}

/** Takes a run from its engine and queues it again. One that has lost too many engines fails with the cause. */
export async function requeue(context: Context, run: RunRow, cause: Finding, also?: Fence): Promise<void> {
  const fence: Fence = (row) => row.and([row("lease_id", "=", run.lease_id), ...(also ? [also(row)] : [])]);
  if (run.attempt > limits.resumes) {
    const message = `${cause.message} The run was started ${run.attempt} times, and is given up.`;
    await finish(context, { runId: run.id, fence, outcome: unconcluded("Failed", { ...cause, message }) });
    return;
  }
  const queued = await context.db.transaction().execute(async (tx) => {
    const row = await tx
      .updateTable("runs")
      .set((column) => ({
        state: "queued",
        phase: "Queued",
        summary: `${cause.message} ${waitingSummary}`,
        lease_id: null,
        deadline_at: null,
        due_at: queueDueAt(context),
        sequence: column("sequence", "+", 1),
      }))
      .where("id", "=", run.id)
      .where(fence)
      .returningAll()
      .executeTakeFirst();
    if (row) await recordEvents(tx, row, [{ type: "requeued", message: cause.message }]);
    return row;
  });
  if (queued) announce(context, queued);
}
