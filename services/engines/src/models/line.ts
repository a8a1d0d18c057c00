import { randomUUID } from "node:crypto";
import { pause } from "@runassay/mesh";
import type { Request } from "./call-options.ts";
import { protocolOf, type Endpoint } from "./endpoint.ts";
import type { Failure } from "./failure.ts";
import { send, type Received } from "./request.ts";

const retries = 3;
const firstBackoffMs = 400;

export interface Exchange {
  attempts: number;
  dropped: string[];
  /** Absent if the signal aborted first. */
  outcome?: Received | Failure;
}

/** What a refusal names, if the request had it and can do without. */
function refusedPart({ code, message }: Failure, endpoint: Endpoint, request: Request): string | undefined {
  if (code !== "MODEL_REQUEST_REFUSED") return undefined;
  const { temperature, maxOutputTokens, toolChoice, messages, dropped } = request;
  const isUnknown = /unsupported|not supported|unrecognized|unknown|not permitted/i.test(message);
  // The first that it names: a refusal of one limit goes on to recommend the other.
  const limit = /\bmax_(completion_|output_)?tokens/.exec(message)?.[0];
  const hasReasoning = messages.some((each) => each.role === "assistant" && each.toolCalls?.[0]?.reasoning);
  const speaksChat = ["chat", "azure"].includes(protocolOf(endpoint, dropped));
  const refused = [
    temperature !== undefined && /\btemperature/i.test(message) && "temperature",
    maxOutputTokens !== undefined && isUnknown && limit,
    toolChoice && /\btool.choice/i.test(message) && "tool_choice",
    hasReasoning && /reasoning_content|thinking.? block/.test(message) && "reasoning",
    // OpenAI's reasoning models take tools only through Responses.
    speaksChat && /v1\/responses|Responses API/.test(message) && "chat/completions",
    /\bstream_options/.test(message) && "stream_options",
    /\bstream/i.test(message) && "stream",
  ];
  return refused.find((name) => name && !dropped.has(name)) || undefined;
}

/** One model, as one run reaches it. What a call learns of its rate limit and its parameters holds for the others. */
export class Line {
  readonly #endpoint: Endpoint;
  readonly #deadlineMs: number;
  readonly #dropped = new Set<string>();
  readonly #session = randomUUID();
  #closed: { untilMs: number; by: Failure } | undefined;

  constructor(endpoint: Endpoint, deadlineMs: number) {
    this.#endpoint = endpoint;
    this.#deadlineMs = deadlineMs;
  }

  /** Sends the request until it is answered, fails for good, or its signal aborts. It never rejects. */
  async exchange(wanted: Omit<Request, "dropped" | "session">): Promise<Exchange> {
    const { signal } = wanted;
    let [attempts, failures, notBeforeMs] = [0, 0, 0];
    const ended = (outcome?: Received | Failure): Exchange => ({ attempts, dropped: [...this.#dropped], outcome });
    while (!signal.aborted) {
      const closed = this.#closed;
      if (closed && closed.untilMs >= this.#deadlineMs) return ended(closed.by);
      const waitMs = Math.max(notBeforeMs, closed?.untilMs ?? 0) - Date.now();
      if (waitMs > 0) {
        await pause(waitMs, signal);
        continue;
      }
      const request = { ...wanted, dropped: new Set(this.#dropped), session: this.#session };
      attempts++;
      const outcome = await send(this.#endpoint, request);
      if ("text" in outcome) {
        if (outcome.ignoredTemperature) this.#dropped.add("temperature");
        return ended(outcome);
      }
      if (signal.aborted) break;
      const refused = refusedPart(outcome, this.#endpoint, request);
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
