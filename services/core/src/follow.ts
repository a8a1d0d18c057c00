import type { Api, WaitOptions } from "./api.ts";
import { isFinished, type RunEvent } from "./run.ts";

/** How long a client lets one request wait. Short enough for any proxy. */
export const pollSeconds = 25;

/** A run's events as they come, up to its last, or until `waitSeconds` have passed. */
export async function* followEvents(
  api: Api,
  runId: string,
  { after = 0, waitSeconds = Infinity, signal }: WaitOptions & { after?: number } = {},
): AsyncIterable<RunEvent> {
  const deadline = Date.now() + 1000 * waitSeconds;
  let finished = false;
  do {
    signal?.throwIfAborted();
    const wait = Math.max(0, Math.min(pollSeconds, (deadline - Date.now()) / 1000));
    const events = await api.listEvents(runId, { after, waitSeconds: wait, signal });
    yield* events;
    after = events.at(-1)?.sequence ?? after;
    if (finished || events.at(-1)?.type === "finished") return;
    // The caller may have seen the last event already. One more look settles it.
    if (events.length === 0) finished = isFinished((await api.getRun(runId, { signal })).phase);
  } while (finished || Date.now() < deadline);
}
