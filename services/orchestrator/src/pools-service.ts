import type { Pools } from "@runassay/mesh";
import { hold, topics, type Context } from "./context.ts";
import { currentDemand } from "./demand.ts";
import { finish, unconcluded } from "./finishing.ts";
import { requeue, touchWorker } from "./leasing.ts";
import type { Db, RunRow } from "./tables.ts";

/** Runs that shared a pod with another get this many attempts before its end is blamed on them. */
const sharedAttempts = 3;

function unfinished(db: Db, match: Partial<Pick<RunRow, "state" | "worker" | "pool">>): Promise<RunRow[]> {
  return db
    .selectFrom("runs")
    .selectAll()
    .where((row) => row.and({ finished_at: null, ...match }))
    .execute();
}

export function poolsService(context: Context): Pools {
  const { db } = context;
  return {
    getDemand: ({ knownVersion, waitSeconds }, call) =>
      hold(
        context,
        { topic: topics.demand, seconds: waitSeconds, call },
        () => currentDemand(context),
        ({ version }) => version !== knownVersion,
      ),

    async describeWorker({ worker, podJson: pod_json }) {
      await db
        .insertInto("workers")
        .values({ name: worker, retired: 0, seen_at: Date.now(), pod_json })
        .onConflict((conflict) => conflict.column("name").doUpdateSet({ pod_json }))
        .execute();
      return {};
    },

    async retireWorker({ worker }) {
      // Leasing takes the same row, so a lease is either seen here or refused there.
      await touchWorker(db, worker, true);
      return { retired: (await unfinished(db, { state: "leased", worker })).length === 0 };
    },

    async reportLoss({ worker, code, message, final }) {
      await touchWorker(db, worker, true);
      const held = await unfinished(db, { state: "leased", worker });
      const outcome = unconcluded("Failed", { code, message });
      for (const run of held) {
        if (final && (held.length === 1 || run.attempt >= sharedAttempts)) {
          await finish(context, { runId: run.id, outcome, fence: (row) => row.lease_id === run.lease_id });
        } else await requeue(context, run, { code, message });
      }
      return { runs: held.length };
    },

    async refusePool({ pool, code, message, queuedForSeconds = 0 }) {
      const outcome = unconcluded("Failed", { code, message });
      for (const run of await unfinished(db, { state: "queued", pool })) {
        if (run.created_at > Date.now() - 1000 * queuedForSeconds) continue;
        await finish(context, { runId: run.id, outcome, fence: (row) => row.state === "queued" });
      }
      return {};
    },
  };
}
