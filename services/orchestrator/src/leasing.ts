import { randomUUID } from "node:crypto";
import { hasCode, limits, RunassayError, type Finding } from "@runassay/core";
import type { AcquireRequest, Lease } from "@runassay/mesh/generated/runassay/v1/leases";
import { sql } from "kysely";
import { queueDueAt, requireKind, waitingSummary } from "./admission.ts";
import type { Context } from "./context.ts";
import { credentialsFor } from "./credentials.ts";
import { announce, recordEvents } from "./events.ts";
import { enforceCaps, nextInTurn } from "./fairness.ts";
import { grantFor, lockRuns, type Fence } from "./fence.ts";
import { finish, unconcluded } from "./finishing.ts";
import { storableText, type Db, type RunInputs, type RunRow } from "./tables.ts";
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

/** No worker has more room than this, and it bounds the size of a reply. */
const mostLeases = 32;

interface Taken {
  run: RunRow;
  inputs: RunInputs;
  items: Lease["items"];
}

async function take(context: Context, tx: Db, { worker, pool }: AcquireRequest, most: number): Promise<Taken[]> {
  const now = Date.now();
  const runs = await tx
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
    .where("id", "in", nextInTurn(context, pool, most))
    .returningAll()
    .execute();
  const [first] = runs;
  if (!first) return [];
  // A local process fences each run in a sandbox of its own, so it is never used up.
  const usesUp = !context.owner && runs.some(({ kind }) => requireKind(kind).singleUse);
  if (!context.owner && !(await touchWorker(tx, worker, usesUp))) {
    throw new RunassayError("FORBIDDEN", `${worker} is retired, and gets no further lease.`);
  }
  const small = await tx
    .selectFrom("run_inputs")
    .selectAll()
    .where(
      "run_id",
      "in",
      runs.map(({ id }) => id),
    )
    .where(sql`octet_length(spec_json)`, "<=", Math.floor(limits.specBytes / runs.length))
    .orderBy("tenant")
    .orderBy("run_id")
    .execute();
  // Large specs, or the items of earlier attempts, could outgrow one reply.
  if (runs.length > 1 && (usesUp || small.length < runs.length || runs.some(({ attempt }) => attempt > 1))) {
    throw new RunassayError("RATE_LIMITED", "These runs are leased one at a time.");
  }
  await recordEvents(tx, runs, () => [{ type: "started", message: `Started on ${worker}.` }]);
  const items = first.attempt > 1 ? await storedItems(tx, first.id) : [];
  await enforceCaps(context, tx, runs, "leased");
  return small.flatMap((inputs) =>
    runs.filter(({ id }) => id === inputs.run_id).map((run) => ({ run, inputs, items })),
  );
}

async function leaseOf(context: Context, { run, inputs, items }: Taken): Promise<Lease> {
  const kind = requireKind(run.kind);
  const spec: unknown = (kind.digests ?? kind.collections) && JSON.parse(inputs.spec_json);
  const purpose = kind.credentials ?? (context.owner && kind.localCredentials);
  return {
    runId: run.id,
    leaseId: run.lease_id ?? "",
    tenant: run.tenant,
    kind: run.kind,
    specJson: inputs.spec_json,
    hostJson: inputs.host_json ?? undefined,
    credentialsJson: JSON.stringify(await credentialsFor(context, { ...run, sealed: inputs.credentials }, purpose)),
    attempt: run.attempt,
    items,
    grant: grantFor(context, run, { digests: kind.digests?.(spec), collections: kind.collections?.(spec) }),
    traceparent: run.traceparent ?? undefined,
    durationMs: context.timing.leaseMs,
  };
}

/** Gives the worker the pool's next queued runs, if there are any. */
export async function lease(context: Context, request: AcquireRequest): Promise<Lease[]> {
  const most = Math.min(request.most || 1, mostLeases);
  let taken: Taken[];
  try {
    taken = await context.db.transaction().execute((tx) => take(context, tx, request, most));
  } catch (error) {
    if (!hasCode(error, "RATE_LIMITED")) throw error;
    // If even one is too many, another lease took the tenant's last place first. The run stays queued.
    return most > 1 ? lease(context, { ...request, most: 1 }) : [];
  }
  for (const { run } of taken) {
    context.lastServed.set(run.pool, run.tenant);
    context.metrics.started(run);
    announce(context, run);
  }
  // One run's credentials may fail to open. Its lease runs out, and the others go ahead.
  const leases = taken.map((each) =>
    leaseOf(context, each).catch((error: unknown) => {
      context.log.error({ err: error, run_id: each.run.id }, "could not hand over a leased run");
      return [];
    }),
  );
  return (await Promise.all(leases)).flat();
}

/** Takes a run from its engine and queues it again. One that has lost too many engines fails with the cause. */
export async function requeue(context: Context, run: RunRow, cause: Finding, also: Fence = () => true): Promise<void> {
  const fence: Fence = (row) => row.state === "leased" && row.lease_id === run.lease_id && also(row);
  if (run.attempt > limits.resumes) {
    const message = `${cause.message} The run was started ${run.attempt} times, and is given up.`;
    await finish(context, { runId: run.id, fence, outcome: unconcluded("Failed", { ...cause, message }) });
    return;
  }
  const queued = await context.db.transaction().execute(async (tx) => {
    const held = (await lockRuns(context, tx, [run.id])).get(run.id);
    if (!held || !fence(held)) return undefined;
    const row = await tx
      .updateTable("runs")
      .set({
        state: "queued",
        phase: "Queued",
        summary: storableText(`${cause.message} ${waitingSummary}`),
        lease_id: null,
        deadline_at: null,
        due_at: queueDueAt(context),
        sequence: held.sequence + 1,
      })
      .where("id", "=", run.id)
      .returningAll()
      .executeTakeFirstOrThrow();
    await recordEvents(tx, [row], () => [{ type: "requeued", message: cause.message }]);
    return row;
  });
  if (queued) announce(context, queued);
}
