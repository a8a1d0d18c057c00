import { hasCode, kindNamed } from "@runassay/core";
import { pause, untraced } from "@runassay/mesh";
import { attempt } from "./attempt.ts";
import type { Station } from "./station.ts";

export interface PoolOptions {
  pool: string;
  concurrency: number;
  /** A pod is used up by one run of a single-use kind. */
  isPod: boolean;
}

/** Leases and works a pool's runs, until the station stops, or the pod is retired or used up. */
export async function workPool(station: Station, { pool, concurrency, isPod }: PoolOptions): Promise<void> {
  const { leases, log, stopping } = station;
  const working = new Set<Promise<unknown>>();
  let freed = Promise.withResolvers<void>();
  while (!stopping.aborted) {
    if (working.size >= concurrency) {
      await freed.promise;
      freed = Promise.withResolvers();
      continue;
    }
    try {
      const { lease } = await untraced(() => leases.acquire({ worker: station.name, pool }, { signal: stopping }));
      if (!lease) {
        // An orchestrator that is stopping answers at once.
        await pause(50, stopping);
        continue;
      }
      const run = untraced(() => attempt(station, lease)).then(() => {
        working.delete(run);
        return freed.resolve();
      });
      working.add(run);
      if (isPod && kindNamed(lease.kind)?.singleUse) break;
    } catch (error) {
      if (stopping.aborted) break;
      log.warn({ cause: String(error) }, "could not ask for a run");
      if (hasCode(error, "FORBIDDEN")) break;
      await pause(500, stopping);
    }
  }
  await Promise.all(working);
}
