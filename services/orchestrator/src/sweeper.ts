import type { Context } from "./context.ts";
import type { Fence } from "./fence.ts";
import { complete, finish, unconcluded } from "./finishing.ts";
import { requeue } from "./leasing.ts";
import type { RunRow } from "./tables.ts";

/** Longer than any pod's token outlives the pod. */
const workerMemoryMs = 7 * 24 * 3600 * 1000;

async function settle(context: Context, run: RunRow, now: number): Promise<void> {
  if (run.state === "frozen") return complete(context, run);
  // A renewal or a lease that came since the run was read wins.
  const stillDue: Fence = (row) => row.state === run.state && (row.due_at ?? Infinity) <= now;
  if (run.state === "queued") {
    const message = `No engine of the pool ${run.pool} took the run in time. Check that its pods can start.`;
    await finish(context, {
      runId: run.id,
      fence: stillDue,
      outcome: unconcluded("Failed", { code: "QUEUE_TIMED_OUT", message }),
    });
    return;
  }
  // A lease that ran out first was lost, even if no one looked until after the deadline.
  if ((run.due_at ?? 0) <= Math.min(now, run.deadline_at ?? now)) {
    return requeue(context, run, { code: "ENGINE_LOST", message: `${run.worker} stopped answering.` }, stillDue);
  }
  const message = `The run took more than its ${run.timeout_ms / 1000} s. Give it less to do, or more time.`;
  const outcome = unconcluded("Failed", { code: "RUN_TIMED_OUT", message });
  await finish(context, { runId: run.id, outcome, fence: (row) => row.lease_id === run.lease_id });
}

/** Deals with every run whose time has come: lost leases, time-outs, and statements that a crash left unsigned. */
export async function sweep(context: Context): Promise<void> {
  const now = Date.now();
  const due = await context.db
    .selectFrom("runs")
    .selectAll()
    .where((row) => row.and({ finished_at: null, owner: context.owner?.id ?? null }))
    .where((row) => row.or([row("due_at", "<=", now), row("deadline_at", "<=", now)]))
    .orderBy("state", "desc")
    .limit(500)
    .execute();
  for (const run of due) {
    if (context.stopping.aborted) return;
    await settle(context, run, now).catch((error: unknown) =>
      context.log.error({ err: error, run_id: run.id }, "could not settle an overdue run"),
    );
  }
}

export async function forgetOldWorkers({ db }: Context): Promise<void> {
  await db
    .deleteFrom("workers")
    .where("seen_at", "<", Date.now() - workerMemoryMs)
    .execute();
}
