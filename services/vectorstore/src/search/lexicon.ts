import type { Postings } from "../index/lists.ts";
import { Top } from "../index/top.ts";
import type { Reader } from "./reader.ts";

const [k1, b] = [1.2, 0.75];

/** The postings that one search has read, and what follows from them. */
export class Lexicon {
  readonly #reader: Reader;
  readonly #lists = new Map<string, Postings | undefined>();

  constructor(reader: Reader) {
    this.#reader = reader;
  }

  async load(terms: string[]): Promise<void> {
    const wanted = [...new Set(terms)].filter((term) => !this.#lists.has(term));
    const found = await this.#reader.postings(wanted);
    for (const term of wanted) this.#lists.set(term, found.get(term));
  }

  /** Each allowed passage's BM25 score, divided by the best. */
  bm25(terms: string[]): Float32Array {
    const { collection, allowed } = this.#reader;
    const scores = new Float32Array(collection.next_passage);
    const perLength = (k1 * b * collection.passages) / collection.length;
    let best = 0;
    for (const term of terms) {
      const { numbers = [], counts = [], lengths = [] } = this.#lists.get(term) ?? {};
      const idf = Math.log(1 + Math.max(0.5, collection.passages - numbers.length + 0.5) / (numbers.length + 0.5));
      for (let at = 0; at < numbers.length; at++) {
        const number = numbers[at] ?? 0;
        if (allowed && !allowed[number]) continue;
        const count = counts[at] ?? 0;
        const score = (scores[number] ?? 0) + (idf * count) / (count + k1 * (1 - b) + perLength * (lengths[at] ?? 0));
        scores[number] = score;
        if (score > best) best = score;
      }
    }
    if (best > 0) for (let number = 0; number < scores.length; number++) scores[number] = (scores[number] ?? 0) / best;
    return scores;
  }

  /** The passages that have every one of the terms. */
  mentions(terms: string[]): Uint32Array {
    const lists = terms.map((term) => this.#lists.get(term)?.numbers ?? new Uint32Array());
    const [shortest = new Uint32Array(), ...others] = lists.toSorted((one, other) => one.length - other.length);
    return others.reduce((common, other) => {
      let at = 0;
      return common.filter((number) => {
        while ((other[at] ?? Infinity) < number) at++;
        return other[at] === number;
      });
    }, shortest);
  }

  /** Near 1 for a name that one passage mentions, and 0 for one that all do, or that is only stop words. */
  rarity(mentions: number): number {
    const all = this.#reader.collection.passages + 1;
    return mentions === 0 ? 0 : Math.log(all / mentions) / Math.log(all);
  }
}

export function bestOf(scores: Float32Array, count: number): number[] {
  const top = new Top(count);
  top.floor = 0;
  for (let number = 0; number < scores.length; number++) {
    if ((scores[number] ?? 0) > top.floor) top.offer(number, scores[number] ?? 0);
  }
  return top.numbers();
}
