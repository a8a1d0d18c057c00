import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "./telemetry/log.ts";

/** Waits for the time or the signal, whichever is first. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** Does a chore now and after every interval, until disposed. A failure is logged, and the next turn comes. */
export function repeat(chore: () => Promise<void>, { everyMs, log }: { everyMs: number; log: Log }): AsyncDisposable {
  const stop = new AbortController();
  async function loop(): Promise<void> {
    while (!stop.signal.aborted) {
      await chore().catch((error: unknown) => log.error({ err: error }, "a periodic chore failed"));
      await pause(everyMs, stop.signal);
    }
  }
  const looping = loop();
  return {
    async [Symbol.asyncDispose]() {
      stop.abort();
      await looping;
    },
  };
}
