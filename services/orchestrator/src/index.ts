import { repeat, type Database, type Leases, type Oversight, type Pools, type Runs } from "@runassay/mesh";
import type { Context, Timing } from "./context.ts";
import { leasesService } from "./leases-service.ts";
import { createMetrics } from "./metrics.ts";
import { oversightService } from "./oversight-service.ts";
import { adopt, stayAlive } from "./ownership.ts";
import { poolsService } from "./pools-service.ts";
import { runsService } from "./runs-service.ts";
import { forgetOldWorkers, sweep } from "./sweeper.ts";
import { openOrchestratorTables } from "./tables.ts";

export interface Orchestrator extends AsyncDisposable {
  runs: Runs;
  leases: Leases;
  pools: Pools;
  oversight: Oversight;
  /** Locally, takes over the given run, or every run, if the process that owned it has died. */
  adopt(runId?: string): Promise<void>;
}

export type OrchestratorOptions = Omit<Context, "db" | "dialect" | "lastServed" | "metrics" | "timing"> & {
  database: Database;
  timing?: Partial<Timing>;
};

export async function openOrchestrator({ database, ...options }: OrchestratorOptions): Promise<Orchestrator> {
  const { owner, log } = options;
  const db = await openOrchestratorTables(database);
  const context: Context = {
    ...options,
    db,
    lastServed: new Map(),
    metrics: createMetrics(db),
    dialect: database.dialect,
    timing: { leaseMs: 20_000, queueMs: undefined, pollMs: 1000, ...options.timing },
  };
  const chores = new AsyncDisposableStack();
  if (owner) chores.use(await stayAlive(context, owner));
  else chores.use(repeat(() => forgetOldWorkers(context), { everyMs: 3_600_000, log }));
  chores.use(repeat(() => sweep(context), { everyMs: context.timing.pollMs, log }));
  return {
    runs: runsService(context),
    leases: leasesService(context),
    pools: poolsService(context),
    oversight: oversightService(context),
    adopt: async (runId) => owner && adopt(context, owner, runId),
    [Symbol.asyncDispose]: () => chores.disposeAsync(),
  };
}
