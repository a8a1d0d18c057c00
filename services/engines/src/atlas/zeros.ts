import type { Work } from "../math/budget.ts";
import { abs, at, bitLength } from "../math/numbers.ts";
import { leading, type Polynomial } from "./polynomial.ts";

/** p₀·p − pₙ·reverse(p), without its top term, which is zero. If |p₀| > |pₙ|, it has as many zeros in the disc. */
function* schurStep(p: Polynomial, divisor = 1n): Work<Polynomial> {
  const [first, last, next]: [bigint, bigint, Polynomial] = [at(p, 0), leading(p), []];
  for (let k = 0; k < p.length - 1; k++) {
    const value = first * at(p, k) - last * at(p, p.length - 1 - k);
    next.push(value / divisor);
    if (at(next, k) * divisor !== value) throw new Error("a Schur–Cohn step did not divide");
    if (k % 8 === 7) yield;
  }
  return next;
}

/** From the third step on, each is divisible by the constant term of two steps before, so sizes grow only linearly. */
function* exactly(given: Polynomial): Work<boolean> {
  const divisors = [1n, 1n];
  for (let p = given; p.length > 1; divisors.push(at(p, 0))) {
    if (abs(at(p, 0)) <= abs(leading(p))) return true;
    p = yield* schurStep(p, divisors.shift());
  }
  return false;
}

const largest = (p: Polynomial): bigint => p.reduce((most, value) => (abs(value) > most ? abs(value) : most), 0n);

/** The same steps on `precision` bits, with a proven bound on each coefficient's error. It may not be enough. */
function* withinError(given: Polynomial, precision: number): Work<boolean | undefined> {
  let [p, error] = [given, 0n];
  while (p.length > 1) {
    const shift = BigInt(Math.max(0, bitLength(largest(p)) - precision));
    if (shift > 0n) [p, error] = [p.map((value) => value >> shift), (error >> shift) + 2n];
    const margin = abs(at(p, 0)) - abs(leading(p));
    if (margin <= -2n * error) return true;
    if (margin <= 2n * error) return undefined;
    error *= 4n * largest(p) + 2n * error;
    p = yield* schurStep(p);
  }
  return false;
}

/** Whether p has a zero in the closed unit disc, by the Schur–Cohn test. */
export function* hasZeroInDisc(p: Polynomial): Work<boolean> {
  for (const precision of [256, 1024, 4096]) {
    const answer = yield* withinError(p, precision);
    if (answer !== undefined) return answer;
  }
  return yield* exactly(p);
}
