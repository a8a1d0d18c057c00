import { sha256Hex } from "@runassay/mesh";
import type { Demand, PoolDemand } from "@runassay/mesh/generated/runassay/v1/pools";
import { sql } from "kysely";
import type { Context } from "./context.ts";
import { capOf } from "./fairness.ts";

/** A pod takes about this long to start, so none is started for a run that has waited less. */
const podStartMs = 2000;

/** What each pool has to do. Runs that a tenant's cap holds back call for no pod. */
export async function currentDemand(context: Context): Promise<Demand> {
  const isChild = sql<number>`case when parent_id is null then 0 else 1 end`;
  const old = sql<number>`count(case when created_at < ${Date.now() - podStartMs} then 1 end)`;
  const groups = await context.db
    .selectFrom("runs")
    .select(({ fn }) => ["pool", "state", "worker", "tenant", isChild.as("child"), fn.countAll<number>().as("runs")])
    .select(old.as("old"))
    .where("finished_at", "is", null)
    .where("state", "in", ["queued", "leased"])
    .groupBy(["pool", "state", "worker", "tenant", "child"])
    // Leased runs come first, so that each tenant's room is known when its queue is met.
    .orderBy("state")
    .orderBy("pool")
    .orderBy("worker")
    .execute();
  const byPool = new Map<string, PoolDemand>();
  const running = new Map<string, number>();
  for (const { pool, state, worker, tenant, child, runs, old: oldRuns } of groups) {
    const demand = byPool.get(pool) ?? { pool, queued: 0, waiting: 0, running: 0, busyWorkers: [] };
    byPool.set(pool, demand);
    const used = running.get(tenant) ?? 0;
    if (state === "queued") {
      const room = child ? Infinity : Math.max(0, capOf(context, tenant, "leased") - used);
      demand.queued += Math.min(runs, room);
      demand.waiting += Math.min(oldRuns, room);
      continue;
    }
    demand.running += runs;
    if (!child) running.set(tenant, used + runs);
    if (worker && demand.busyWorkers.at(-1) !== worker) demand.busyWorkers.push(worker);
  }
  const pools = [...byPool.values()];
  return { version: sha256Hex(JSON.stringify(pools)), pools };
}
