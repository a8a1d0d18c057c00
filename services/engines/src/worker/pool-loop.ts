import { hasCode, kindNamed } from "@runassay/core";
import { pause, untraced } from "@runassay/mesh";
import type { Lease } from "@runassay/mesh/generated/runassay/v1/leases";
import { attempt } from "./attempt.ts";
import type { Station } from "./station.ts";

export interface PoolOptions {
  pool: string;
  concurrency: number;
  /** A pod is used up by one run of a single-use kind. */
  isPod: boolean;
}

const quickMs = 500;

/** Leases and works a pool's runs, until the station stops, or the pod is retired or used up. */
export async function workPool(station: Station, { pool, concurrency, isPod }: PoolOptions): Promise<void> {
  const { leases, log, stopping } = station;
  const working = new Set<Promise<unknown>>();
  let freed = Promise.withResolvers<void>();
  // It asks for one more run than have just ended quickly. So quick runs come many to a call, while slow ones come
  // one at a time, which spreads them over the pool and lets tenants take turns for each place.
  let ended = 0;
  function start(lease: Lease): void {
    const startedAt = performance.now();
    const run = untraced(() => attempt(station, lease)).then(() => {
      working.delete(run);
      if (performance.now() - startedAt < quickMs) ended++;
      return freed.resolve();
    });
    working.add(run);
  }
  while (!stopping.aborted) {
    if (working.size >= concurrency) {
      await freed.promise;
      freed = Promise.withResolvers();
      continue;
    }
    try {
      const most = Math.min(ended + 1, concurrency - working.size);
      ended = 0;
      const granted = await untraced(() => leases.acquire({ worker: station.name, pool, most }, { signal: stopping }));
      // An orchestrator that is stopping answers at once.
      if (granted.leases.length === 0) await pause(50, stopping);
      granted.leases.forEach(start);
      if (isPod && granted.leases.some(({ kind }) => kindNamed(kind)?.singleUse)) break;
    } catch (error) {
      if (stopping.aborted) break;
      log.warn({ cause: String(error) }, "could not ask for a run");
      if (hasCode(error, "FORBIDDEN")) break;
      await pause(500, stopping);
    }
  }
  await Promise.all(working);
}
