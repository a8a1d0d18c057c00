import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "./telemetry/log.ts";

/** Waits for the time or the signal, whichever is first. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** Does a chore now and after every interval, until disposed or aborted. A failure is logged, and the next turn comes. */
export function repeat(
  chore: () => Promise<void>,
  options: { everyMs: number; log: Log; signal?: AbortSignal },
): AsyncDisposable {
  const { everyMs, log } = options;
  const stop = new AbortController();
  const signal = options.signal ? AbortSignal.any([stop.signal, options.signal]) : stop.signal;
  async function loop(): Promise<void> {
    while (!signal.aborted) {
      await chore().catch(
        (error: unknown) => options.signal?.aborted || log.error({ err: error }, "a periodic chore failed"),
      );
      await pause(everyMs, signal);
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
