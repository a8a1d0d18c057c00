import type { ServerResponse } from "node:http";
import { RunassayError } from "@runassay/core";

/** One replica's counts of who asks how much. */
export interface Throttle {
  /** Counts one more of `what` for `who` in this minute, or refuses it. */
  count(what: string, who: string, perMinute: number): void;
  /** Counts a request of the tenant's as open until it is answered, or refuses it. */
  hold(tenant: string, most: number, response: ServerResponse): void;
  secondsToNextMinute(): number;
}

export function createThrottle(): Throttle {
  const counts = new Map<string, number>();
  const open = new Map<string, number>();
  let minuteEndsAt = 0;
  return {
    count(what, who, perMinute) {
      if (Date.now() >= minuteEndsAt) {
        counts.clear();
        minuteEndsAt = Date.now() + 60_000;
      }
      const key = `${what} ${who}`;
      const seen = counts.get(key) ?? 0;
      if (seen >= perMinute) {
        throw new RunassayError("RATE_LIMITED", `Over ${perMinute} ${what} in a minute. Try again in a minute.`);
      }
      counts.set(key, seen + 1);
    },

    hold(tenant, most, response) {
      const held = open.get(tenant) ?? 0;
      if (held >= most) {
        throw new RunassayError("RATE_LIMITED", `The tenant has ${most} requests or streams open. Let some end first.`);
      }
      // A caller that has already left would never be counted out.
      if (response.closed) return;
      open.set(tenant, held + 1);
      response.once("close", () => open.set(tenant, (open.get(tenant) ?? 1) - 1));
    },

    secondsToNextMinute: () => Math.max(1, Math.ceil((minuteEndsAt - Date.now()) / 1000)),
  };
}
