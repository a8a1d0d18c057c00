import { sha256Hex, type Pools } from "@runassay/mesh";
import type { Demand, PoolDemand } from "@runassay/mesh/generated/runassay/v1/pools";
import { hold, topics, type Context } from "./context.ts";
import { finish, unconcluded } from "./finishing.ts";
import { requeue, touchWorker } from "./leasing.ts";
import type { Db, RunRow } from "./tables.ts";

async function currentDemand(db: Db): Promise<Demand> {
  const groups = await db
    .selectFrom("runs")
    .select(({ fn }) => ["pool", "state", "worker", fn.countAll<number>().as("runs")])
    .where("finished_at", "is", null)
    .where("state", "in", ["queued", "leased"])
    .groupBy(["pool", "state", "worker"])
    .orderBy("pool")
    .orderBy("worker")
    .execute();
  const byPool = new Map<string, PoolDemand>();
  for (const { pool, state, worker, runs } of groups) {
    const demand = byPool.get(pool) ?? { pool, queued: 0, busyWorkers: [] };
    if (state === "queued") demand.queued += runs;
    else if (worker) demand.busyWorkers.push(worker);
    byPool.set(pool, demand);
  }
  const pools = [...byPool.values()];
  return { version: sha256Hex(JSON.stringify(pools)), pools };
}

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
        () => currentDemand(db),
        ({ version }) => version !== knownVersion,
      ),

    retireWorker: ({ worker }) =>
      db.transaction().execute(async (tx) => {
        // Leasing takes the same row, so a lease is either seen here or refused there.
        await touchWorker(tx, worker, false);
        const retired = (await unfinished(tx, { state: "leased", worker })).length === 0;
        if (retired) await touchWorker(tx, worker, true);
        return { retired };
      }),

    async reportLoss({ worker, code, message, final }) {
      await touchWorker(db, worker, true);
      for (const run of await unfinished(db, { state: "leased", worker })) {
        const outcome = unconcluded("Failed", { code, message });
        if (final)
          await finish(context, { runId: run.id, outcome, fence: (row) => row("lease_id", "=", run.lease_id) });
        else await requeue(context, run, { code, message });
      }
      return {};
    },

    async refusePool({ pool, code, message }) {
      const outcome = unconcluded("Failed", { code, message });
      for (const run of await unfinished(db, { state: "queued", pool })) {
        await finish(context, { runId: run.id, outcome, fence: (row) => row("state", "=", "queued") });
      }
      return {};
    },
  };
}
