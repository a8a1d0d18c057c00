/** Keeps the best few of many scored passages. Of equals, the one offered first wins. */
export class Top {
  readonly #size: number;
  #held: { number: number; score: number }[] = [];
  /** An offer at or below this cannot get in. */
  floor = -Infinity;

  constructor(size: number) {
    this.#size = size;
  }

  offer(number: number, score: number): void {
    if (score > this.floor && this.#held.push({ number, score }) >= 2 * this.#size) this.#trim();
  }

  #trim(): void {
    this.#held = this.#held.toSorted((a, b) => b.score - a.score).slice(0, this.#size);
    this.floor = this.#held[this.#size - 1]?.score ?? -Infinity;
  }

  /** Best first. */
  numbers(): number[] {
    this.#trim();
    return this.#held.map(({ number }) => number);
  }
}
