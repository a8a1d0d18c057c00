import { availableParallelism } from "node:os";
import type { Budget } from "./budget.ts";
import { at } from "./numbers.ts";
import { Conversation, type Program } from "./resident.ts";

/** With fewer requests than this, another process would not repay its start. */
const requestsPerLane = 32;
const mostLanes = Math.min(4, availableParallelism());

/** Deals a batch's requests out to several processes of one program, so that it uses more than one core. */
export class Lanes implements Disposable {
  readonly #conversations: Conversation[];
  #asked = 0;

  constructor(program: Program, budget: Budget, expectedRequests: number) {
    const length = Math.max(1, Math.min(mostLanes, Math.floor(expectedRequests / requestsPerLane)));
    this.#conversations = Array.from({ length }, () => new Conversation(program, budget));
  }

  ask<Value>(line: string): Promise<Value> {
    return at(this.#conversations, this.#asked++ % this.#conversations.length).ask(line);
  }

  [Symbol.dispose](): void {
    for (const conversation of this.#conversations) conversation[Symbol.dispose]();
  }
}

/** Marks work as begun ahead: its failure is heard when its item's turn comes. */
export function ahead<Value>(reply: Promise<Value>): Promise<Value> {
  reply.catch(() => undefined);
  return reply;
}
