/** The candidates of one search, by passage number. */
export class Scores {
  readonly #scores = new Map<number, number>();

  of(number: number): number {
    return this.#scores.get(number) ?? 0;
  }

  add(number: number, score: number): void {
    this.#scores.set(number, this.of(number) + score);
  }

  raise(number: number, score: number): void {
    if (score > this.of(number)) this.#scores.set(number, score);
  }

  best(count: number): number[] {
    const sorted = [...this.#scores].toSorted((a, b) => b[1] - a[1] || a[0] - b[0]);
    return sorted.slice(0, count).map(([number]) => number);
  }

  /** The passage that stands for a document: the best by its score so far and its share of the query, else the first. */
  bestAmong(passages: number[], bm25: Float32Array): number {
    const merit = (number: number): number => this.of(number) + (bm25[number] ?? 0);
    return passages.reduce((best, number) => (merit(number) > merit(best) ? number : best));
  }
}
