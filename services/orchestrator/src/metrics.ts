import { meter } from "@runassay/mesh";
import type { Db, RunRow } from "./tables.ts";

export interface Metrics {
  started(run: RunRow): void;
  finished(outcome: { kind: string; phase: string; verdict: string }): void;
}

const explicitBucketBoundaries = [0.01, 0.05, 0.25, 1, 2.5, 5, 15, 60, 300, 1800];

/** Labels name pools and kinds, never runs or tenants, whose number has no bound. */
export function createMetrics(db: Db): Metrics {
  const instruments = meter();
  const depth = instruments.createObservableGauge("runassay_queue_depth", {
    description: "Runs that wait for an engine.",
  });
  const age = instruments.createObservableGauge("runassay_queue_age_seconds", {
    description: "The age of the oldest.",
  });
  // A gauge keeps its last value, so a pool whose queue has emptied must be given its zero.
  const pools = new Set<string>();
  instruments.addBatchObservableCallback(
    async (result) => {
      const queues = await db
        .selectFrom("runs")
        .select(({ fn }) => ["pool", fn.countAll<number>().as("runs"), fn.min("created_at").as("since")])
        .where((row) => row.and({ finished_at: null, state: "queued" }))
        .groupBy("pool")
        .execute();
      for (const { pool } of queues) pools.add(pool);
      for (const pool of pools) {
        const queue = queues.find((row) => row.pool === pool);
        result.observe(depth, queue?.runs ?? 0, { pool });
        result.observe(age, queue ? (Date.now() - queue.since) / 1000 : 0, { pool });
      }
    },
    [depth, age],
  );
  const waits = instruments.createHistogram("runassay_start_seconds", {
    description: "From admission to the first lease. A cold start shows as a second or more.",
    advice: { explicitBucketBoundaries },
  });
  const ends = instruments.createCounter("runassay_runs_finished", { description: "Runs that have finished." });
  return {
    started({ attempt, created_at, pool }) {
      if (attempt === 1) waits.record((Date.now() - created_at) / 1000, { pool });
    },
    finished: (outcome) => ends.add(1, outcome),
  };
}
