const keptBytes = 256 * 1024;

/** Keeps the start and the end of a command's output, however much there is. */
export class BoundedOutput {
  readonly #head = Buffer.allocUnsafe(keptBytes);
  /** A ring that holds the latest of what follows the head. */
  readonly #tail = Buffer.allocUnsafe(keptBytes);
  #total = 0;

  add(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length;) {
      const offset = this.#total % keptBytes;
      const part = chunk.subarray(at, at + keptBytes - offset);
      (this.#total < keptBytes ? this.#head : this.#tail).set(part, offset);
      this.#total += part.length;
      at += part.length;
    }
  }

  text(): string {
    const leftOut = this.#total - 2 * keptBytes;
    if (leftOut <= 0) return Buffer.concat([this.#head, this.#tail], this.#total).toString();
    const oldest = this.#total % keptBytes;
    const gap = Buffer.from(`\n[${leftOut} bytes of output left out]\n`);
    return Buffer.concat([this.#head, gap, this.#tail.subarray(oldest), this.#tail.subarray(0, oldest)]).toString();
  }
}
