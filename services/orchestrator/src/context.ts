import { limits, type Credentials } from "@runassay/core";
import { watch, type Blobs, type Bus, type Call, type Dialect, type Log, type Receipts } from "@runassay/mesh";
import type { Caps } from "./caps.ts";
import type { Metrics } from "./metrics.ts";
import type { Db, RunRow } from "./tables.ts";

export interface Timing {
  leaseMs: number;
  /** How long a run may wait for an engine, if there is a limit. */
  queueMs: number | undefined;
  /** How often waiters and the sweeper look, when nothing is announced. */
  pollMs: number;
}

/** One of several processes on a local data folder. It leases only the runs that it owns. */
export interface Owner {
  id: string;
  /** Told whenever one of its runs needs a worker. */
  onQueued(run: Pick<RunRow, "pool" | "kind">): void;
}

export interface Context {
  db: Db;
  dialect: Dialect;
  bus: Bus;
  blobs: Blobs;
  receipts: Receipts;
  log: Log;
  grantKey: Uint8Array;
  credentialKey: Uint8Array;
  /** Holds the tenants' bound Secrets, as TENANT/PURPOSE/VARIABLE. */
  credentialsFolder?: string | undefined;
  /** Locally, the process's model variables. They serve the default tenant alone. */
  modelVariables?: Credentials | undefined;
  /** Where the engines' spans go. */
  otlpUrl?: string | undefined;
  owner?: Owner | undefined;
  caps?: Caps | undefined;
  /** The tenant whose run this process leased last, by pool. */
  lastServed: Map<string, string>;
  metrics: Metrics;
  timing: Timing;
  /** Aborts when the process stops, so that held calls answer. */
  stopping: AbortSignal;
}

export const topics = {
  run: (id: string): string => `run.${id}`,
  finished: (id: string): string => `finished.${id}`,
  pool: (name: string): string => `pool.${name}`,
  demand: "demand",
};

/** Holds a call until what it looks at has settled, the time is up, or either side leaves. */
export function hold<T>(
  { bus, timing, stopping }: Context,
  options: { topic: string; seconds: number | undefined; call: Call | undefined },
  look: () => Promise<T>,
  settled: (value: T) => boolean,
): Promise<T> {
  const waitMs = 1000 * Math.min(options.seconds ?? 0, limits.waitSeconds);
  const signals = [stopping, options.call?.signal];
  return watch(bus, { topic: options.topic, look, settled, waitMs, pollMs: timing.pollMs, signals });
}
