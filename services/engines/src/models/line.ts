import { setTimeout as sleep } from "node:timers/promises";
import type { Endpoint } from "./endpoint.ts";
import type { Failure } from "./failure.ts";
import { send, type Received, type Request } from "./request.ts";

const retries = 3;
const firstBackoffMs = 400;

export interface Exchange {
  attempts: number;
  dropped: string[];
  /** Absent if the signal aborted first. */
  outcome?: Received | Failure;
}

/** The parameter that a refusal names, if the request had it and can do without. */
function refusedParameter({ code, message }: Failure, request: Request): string | undefined {
  if (code !== "MODEL_REQUEST_REFUSED") return undefined;
  const limits = /unsupported|not supported|unrecognized|unknown|not permitted/i.test(message)
    ? ["max_tokens", "max_completion_tokens", "max_output_tokens"]
    : [];
  const sent = [
    ...(request.temperature === undefined ? [] : ["temperature"]),
    ...(request.maxOutputTokens === undefined ? [] : limits),
    "stream",
  ].filter((name) => !request.dropped.has(name));
  // The first that it names: a refusal of one limit goes on to recommend the other.
  const named = message.toLowerCase().match(/\b(temperature|max_\w*tokens|stream)/)?.[1];
  return sent.find((name) => name === named);
}

/** One model, as one run reaches it. What a call learns of its rate limit and its parameters holds for the others. */
export class Line {
  readonly #endpoint: Endpoint;
  readonly #deadlineMs: number;
  readonly #dropped = new Set<string>();
  #closed: { untilMs: number; by: Failure } | undefined;

  constructor(endpoint: Endpoint, deadlineMs: number) {
    this.#endpoint = endpoint;
    this.#deadlineMs = deadlineMs;
  }

  /** Sends the request until it is answered, fails for good, or its signal aborts. It never rejects. */
  async exchange(wanted: Omit<Request, "dropped">): Promise<Exchange> {
    const { signal } = wanted;
    let [attempts, failures, notBeforeMs] = [0, 0, 0];
    const ended = (outcome?: Received | Failure): Exchange => ({ attempts, dropped: [...this.#dropped], outcome });
    while (!signal.aborted) {
      const closed = this.#closed;
      if (closed && closed.untilMs >= this.#deadlineMs) return ended(closed.by);
      const waitMs = Math.max(notBeforeMs, closed?.untilMs ?? 0) - Date.now();
      if (waitMs > 0) {
        await sleep(waitMs, undefined, { signal }).catch(() => undefined);
        continue;
      }
      const request = { ...wanted, dropped: new Set(this.#dropped) };
      attempts++;
      const outcome = await send(this.#endpoint, request);
      if ("text" in outcome) return ended(outcome);
      if (signal.aborted) break;
      const refused = refusedParameter(outcome, request);
      if (refused) {
        this.#dropped.add(refused);
        continue;
      }
      if (!outcome.retryable) return ended(outcome);
      this.#close(outcome);
      notBeforeMs = Date.now() + firstBackoffMs * 2 ** failures * (0.5 + Math.random());
      if (++failures > retries || notBeforeMs >= this.#deadlineMs) return ended(outcome);
    }
    return ended();
  }

  #close(failure: Failure): void {
    if (failure.waitMs === undefined) return;
    const untilMs = Date.now() + failure.waitMs;
    const message = `It asked for a wait of ${Math.ceil(failure.waitMs / 1000)} s, which passes the time budget. ${failure.message}`;
    if (untilMs > (this.#closed?.untilMs ?? 0)) this.#closed = { untilMs, by: { ...failure, message } };
  }
}
