import { costUsd, type Budget, type Price, type ModelUsage } from "@runassay/core";

/** Under a budget of tokens or dollars every call needs an output limit. This one suits every provider's models. */
const usualOutputTokens = 4096;

export interface Need {
  inputTokens: number;
  maxOutputTokens: number | undefined;
  price: Price | undefined;
}

export interface Hold extends Disposable {
  maxOutputTokens: number | undefined;
}

/**
 * A run's spending. A call first sets aside the most that it can cost, so that calls in flight
 * cannot together pass a limit; one that does not fit waits for them to settle.
 */
export class Ledger {
  readonly usage: ModelUsage = { calls: 0, inputTokens: 0, outputTokens: 0, costUsd: 0 };
  readonly #budget: Budget;
  readonly #concurrency: number;
  readonly #held = new Set<{ tokens: number; usd: number }>();
  #released = Promise.withResolvers<void>();

  constructor(budget: Budget, concurrency: number) {
    this.#budget = budget;
    this.#concurrency = concurrency;
  }

  /** Gives room for a call, or the name of the limit that leaves none. */
  async hold(need: Need): Promise<Hold | keyof Budget> {
    const { maxCalls = Infinity, maxTokens, maxCostUsd } = this.#budget;
    const isCapped = maxTokens !== undefined || maxCostUsd !== undefined;
    const wanted = need.maxOutputTokens ?? (isCapped ? usualOutputTokens : undefined);
    for (; ; await this.#released.promise) {
      if (this.usage.calls >= maxCalls) return "maxCalls";
      if (this.#held.size >= Math.min(this.#concurrency, maxCalls - this.usage.calls)) continue;
      const room = this.#outputRoom(need);
      const outputTokens = Math.min(wanted ?? 0, room.maxTokens, room.maxCostUsd);
      if (wanted !== undefined && outputTokens < wanted && this.#held.size > 0) continue;
      if (wanted !== undefined && outputTokens < 1) return room.maxTokens < 1 ? "maxTokens" : "maxCostUsd";
      const most = { inputTokens: need.inputTokens, outputTokens };
      const held = { tokens: need.inputTokens + outputTokens, usd: costUsd(need.price, most) ?? 0 };
      this.#held.add(held);
      return {
        maxOutputTokens: wanted === undefined ? undefined : outputTokens,
        [Symbol.dispose]: () => {
          this.#held.delete(held);
          this.#released.resolve();
          this.#released = Promise.withResolvers();
        },
      };
    }
  }

  spend(tokens: { inputTokens: number; outputTokens: number }, price: Price | undefined): void {
    const { usage } = this;
    const usd = costUsd(price, tokens);
    usage.calls++;
    usage.inputTokens += tokens.inputTokens;
    usage.outputTokens += tokens.outputTokens;
    usage.costUsd = usd === null || usage.costUsd === null ? null : usage.costUsd + usd;
  }

  /** How many output tokens each limit leaves for a call. */
  #outputRoom({ inputTokens, price }: Need): { maxTokens: number; maxCostUsd: number } {
    const { maxTokens = Infinity, maxCostUsd = Infinity } = this.#budget;
    let tokens = maxTokens - this.usage.inputTokens - this.usage.outputTokens - inputTokens;
    let usd = maxCostUsd - (this.usage.costUsd ?? 0) - (costUsd(price, { inputTokens, outputTokens: 0 }) ?? 0);
    for (const held of this.#held) [tokens, usd] = [tokens - held.tokens, usd - held.usd];
    const affordable = price?.output ? Math.floor((1e6 * usd) / price.output) : Infinity;
    return { maxTokens: tokens, maxCostUsd: usd < 0 ? 0 : affordable };
  }
}
