import { setMaxListeners } from "node:events";
import { defaultBudgetSeconds, type Budget, type ModelUsage } from "@runassay/core";
import { canonicalJson, inSpan, sha256Hex } from "@runassay/mesh";
import type { Job } from "../job.ts";
import { estimateInputTokens, type Chat, type Member, type Reply } from "./chat.ts";
import { endpointOf, type Endpoint } from "./endpoint.ts";
import { Ledger } from "./ledger.ts";
import { Line, type Exchange } from "./line.ts";
import { contentOf, failed, redactor, type Content } from "./reply.ts";

export interface Call extends Chat {
  /** Names the call within its run, the same on every attempt. */
  id: string;
  /** By default, the caller's or the tenant's model. */
  member?: Member;
  /** Aborts when the reply is no longer wanted. The call then fails as CALL_DROPPED. */
  unwanted?: AbortSignal | undefined;
}

type ModelJob = Pick<Job, "attempt" | "checkpoints" | "credentials" | "env" | "signal">;
type Made = Omit<Reply, "id" | "provider" | "model" | "startedAt" | "durationMs">;

const unsent = { attempts: 0, inputTokens: 0, outputTokens: 0 };

/** A run's way to its models: within one budget, with retries, and paying for no stored reply twice. */
export class Models {
  readonly #answered = new Map<string, Reply>();
  readonly #job: ModelJob;
  readonly #ledger: Ledger;
  readonly #deadlineMs: number;
  readonly #redact: (text: string) => string;
  readonly #lines = new Map<string, Line>();

  constructor(job: ModelJob, { budget = {}, concurrency = 8 }: { budget?: Budget; concurrency?: number } = {}) {
    this.#job = job;
    this.#ledger = new Ledger(budget, concurrency);
    this.#deadlineMs = Date.now() + 1000 * (budget.maxSeconds ?? defaultBudgetSeconds);
    this.#redact = redactor(job.credentials);
  }

  /** Every call so far, in the order that they ended. */
  get replies(): Reply[] {
    return [...this.#answered.values()];
  }

  get usage(): ModelUsage {
    return { ...this.#ledger.usage };
  }

  /**
   * A provider's failure and a spent budget are replies, with an `error`. It throws only if the job
   * is aborted, or the member has no key or address.
   */
  async call(call: Call): Promise<Reply> {
    const endpoint = endpointOf(call.member ?? {}, this.#job);
    const identity = [call.id, endpoint.provider, endpoint.model, call.messages, call.tools ?? []];
    const key = `call/${sha256Hex(canonicalJson(identity))}`;
    const reply =
      this.#answered.get(key) ?? (await this.#replay(key, call)) ?? (await this.#fetch(key, call, endpoint));
    this.#answered.set(key, reply);
    return reply;
  }

  async #replay(key: string, { member }: Call): Promise<Reply | undefined> {
    const stored = this.#job.attempt > 1 ? (await this.#job.checkpoints.get(key)).value : undefined;
    if (!stored) return undefined;
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- only this class writes under the key
    const reply = { ...(stored as Reply), replayed: true };
    this.#ledger.spend(reply, member?.price);
    return reply;
  }

  /** The reply is stored before anything can build on it. A failed call is not, and is tried again on a resume. */
  async #fetch(key: string, call: Call, endpoint: Endpoint): Promise<Reply> {
    const { provider, model } = endpoint;
    const attributes = { "gen_ai.provider.name": provider, "gen_ai.request.model": model, "runassay.call": call.id };
    const reply = await inSpan("model call", { attributes }, () => this.#pay(call, endpoint));
    if (reply.status !== "failed") await this.#job.checkpoints.put(key, reply);
    return reply;
  }

  async #pay(call: Call, endpoint: Endpoint): Promise<Reply> {
    const { id, member = {} } = call;
    const { price, maxOutputTokens } = member;
    const hold = await this.#ledger.hold({ inputTokens: estimateInputTokens(call), maxOutputTokens, price });
    const [startedAt, began] = [new Date().toISOString(), performance.now()];
    const stamped = (made: Made): Reply => {
      const durationMs = Math.round(performance.now() - began);
      return { id, provider: endpoint.provider, model: endpoint.model, ...made, startedAt, durationMs };
    };
    if (typeof hold === "string") return stamped({ ...unsent, ...spent(hold) });
    using _held = hold;
    const made = this.#made(call, await this.#exchange(call, endpoint, hold.maxOutputTokens));
    if (made.attempts > 0) this.#ledger.spend(made, price);
    return stamped(made);
  }

  async #exchange(call: Call, endpoint: Endpoint, maxOutputTokens: number | undefined): Promise<Exchange> {
    const name = `${endpoint.provider}/${endpoint.model}`;
    const line = this.#lines.get(name) ?? new Line(endpoint, this.#deadlineMs);
    this.#lines.set(name, line);
    const late = new AbortController();
    if (Date.now() >= this.#deadlineMs) late.abort();
    using _timer = setTimeout(() => late.abort(), Math.max(1, this.#deadlineMs - Date.now()));
    const signal = AbortSignal.any([this.#job.signal, late.signal, ...(call.unwanted ? [call.unwanted] : [])]);
    setMaxListeners(0, signal);
    const exchange = await line.exchange({ ...call, temperature: call.member?.temperature, maxOutputTokens, signal });
    this.#job.signal.throwIfAborted();
    return exchange;
  }

  #made(call: Call, { attempts, dropped, outcome }: Exchange): Made {
    const sent = { ...unsent, attempts, ...(dropped.length > 0 && { dropped }) };
    if (!outcome) {
      const unneeded = failed("CALL_DROPPED", "Its reply could no longer change the result.");
      return { ...sent, ...(call.unwanted?.aborted ? unneeded : spent("maxSeconds")) };
    }
    const content = contentOf(outcome, this.#redact);
    if (!("text" in outcome)) return { ...sent, ...content };
    const { inputTokens = estimateInputTokens(call), outputTokens = Math.ceil(outcome.writtenBytes / 3) } = outcome;
    const tokens = { inputTokens: Math.round(inputTokens), outputTokens: Math.round(outputTokens) };
    return { ...sent, ...content, ...tokens, ...(outcome.outputTokens === undefined && { tokensEstimated: true }) };
  }
}

function spent(limit: keyof Budget): Content {
  return failed("BUDGET_EXHAUSTED", `budget.${limit} left no room for this call. Raise it.`);
}
