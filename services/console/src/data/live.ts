import { RunassayError } from "@runassay/core";
import { useEffect, useState, useSyncExternalStore } from "react";
import { noticeSignOut } from "./session.ts";

const retryMs = 2000;

export interface Loading<Value> {
  data?: Value | undefined;
  error?: unknown;
}

function onVisibility(changed: () => void): () => void {
  document.addEventListener("visibilitychange", changed);
  return () => document.removeEventListener("visibilitychange", changed);
}

/**
 * The latest value of a stream, which starts again after an outage. A hidden tab lets go of its
 * connection, since a browser allows all its tabs only six to one host. `watch` must keep its identity.
 */
export function useLive<Value>(watch: (signal: AbortSignal) => AsyncIterable<Value>): Loading<Value> {
  const [state, setState] = useState<Loading<Value>>({});
  const hidden = useSyncExternalStore(onVisibility, () => document.hidden);
  useEffect(() => {
    if (hidden) return undefined;
    const stop = new AbortController();
    async function follow(): Promise<void> {
      if (stop.signal.aborted) return;
      try {
        for await (const data of watch(stop.signal)) {
          if (stop.signal.aborted) return;
          setState({ data });
        }
      } catch (error) {
        if (stop.signal.aborted) return;
        setState(({ data }) => ({ data, error }));
        noticeSignOut(error);
        const { httpStatus } = RunassayError.from(error);
        if (httpStatus >= 500 || httpStatus === 429) setTimeout(() => void follow(), retryMs);
      }
    }
    void follow();
    return () => stop.abort();
  }, [watch, hidden]);
  return state;
}
