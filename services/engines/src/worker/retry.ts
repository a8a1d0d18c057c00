import { RunassayError } from "@runassay/core";
import { pause } from "@runassay/mesh";

/** Repeats a call that is safe to repeat while its service is away, until the signal aborts. */
export async function persist<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    signal.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      const { code } = RunassayError.from(error);
      // An internal error is a database that is away, or else a fault that no retry mends.
      if (code !== "UNAVAILABLE" && (code !== "INTERNAL" || failures >= 15)) throw error;
      await pause(Math.min(2000, 100 * 2 ** failures), signal);
    }
  }
}
