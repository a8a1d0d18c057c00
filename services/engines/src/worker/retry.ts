import { hasCode } from "@runassay/core";
import { pause } from "@runassay/mesh";

/** Repeats a call that is safe to repeat while its service is away, until the signal aborts. */
export async function persist<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    signal.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      if (!hasCode(error, "UNAVAILABLE")) throw error;
      await pause(Math.min(2000, 100 * 2 ** failures), signal);
    }
  }
}
