import type { Work } from "../math/budget.ts";
import { at } from "../math/numbers.ts";
import { divided, leading, type Polynomial, trimmed } from "./polynomial.ts";
import { lowestTermsInTurns } from "./rational.ts";

/** Primes so small that the product of two residues is an exact double. */
function* primes(): Iterable<number> {
  for (let candidate = 2 ** 26 - 1; candidate > 2 ** 13; candidate -= 2) {
    let divisor = 3;
    while (divisor < 2 ** 13 && candidate % divisor !== 0) divisor += 2;
    if (divisor > 2 ** 13) yield candidate;
  }
}

const residue = (value: bigint, prime: number): number => (Number(value % BigInt(prime)) + prime) % prime;

function inverse(value: number, prime: number): number {
  let result = 1;
  for (let [power, square] = [prime - 2, value]; power > 0; power >>= 1, square = (square * square) % prime) {
    if (power & 1) result = (result * square) % prime;
  }
  return result;
}

/** The monic greatest common divisor of two polynomials modulo a prime. */
function gcdModulo(first: number[], second: number[], prime: number): number[] {
  let [a, b] = [trimmed(first), trimmed(second)];
  for (; b.length > 0; [a, b] = [b, trimmed(a)]) {
    const scale = inverse(at(b, b.length - 1), prime);
    for (; a.length >= b.length; a.pop()) {
      const [factor, offset] = [prime - ((at(a, a.length - 1) * scale) % prime), a.length - b.length];
      for (let k = 0; k < b.length; k++) a[offset + k] = ((a[offset + k] ?? 0) + factor * (b[k] ?? 0)) % prime;
    }
  }
  const scale = inverse(at(a, a.length - 1), prime);
  return a.map((value) => (value * scale) % prime);
}

function* primitive(p: Polynomial): Work<Polynomial> {
  let content = leading(p);
  for (const value of p) content /= (yield* lowestTermsInTurns(content, value))[0];
  return p.map((value) => value / content);
}

/** The primitive gcd(p, p′), from its images modulo primes. Division proves it right. */
function* repeatedPart(p: Polynomial): Work<Polynomial> {
  const derivative = p.slice(1).map((value, k) => BigInt(k + 1) * value);
  // The divisor, scaled to p's leading coefficient, as residues of least magnitude.
  let [known, modulus]: [Polynomial, bigint] = [[], 1n];
  for (const prime of primes()) {
    yield;
    const lead = residue(leading(p), prime);
    if (lead === 0) continue;
    const reduce = (q: Polynomial): number[] => q.map((value) => residue(value, prime));
    const image = gcdModulo(reduce(p), reduce(derivative), prime);
    if (image.length === 1) return [1n];
    // An unlucky prime gives too high a degree.
    if (known.length > 0 && image.length > known.length) continue;
    if (image.length !== known.length) [known, modulus] = [image.map(() => 0n), 1n];
    const step = inverse(residue(modulus, prime), prime);
    const digits = reduce(known).map((have, k) => {
      const digit = (((at(image, k) * lead + prime - have) % prime) * step) % prime;
      return digit > prime / 2 ? digit - prime : digit;
    });
    known = known.map((value, k) => value + modulus * BigInt(at(digits, k)));
    modulus *= BigInt(prime);
    if (digits.some((digit) => digit !== 0)) continue;
    const candidate = yield* primitive(known);
    if ((yield* divided(p, candidate)) && (yield* divided(derivative, candidate))) return candidate;
  }
  throw new RangeError("the primes ran out");
}

/** The square-free polynomial that has p's sign wherever p is not zero: its factors of odd multiplicity. */
export function* oddPart(p: Polynomial): Work<Polynomial> {
  const repeated = p.length > 1 ? yield* repeatedPart(p) : [1n];
  if (repeated.length === 1) return p;
  const distinct = yield* divided(p, repeated);
  const odd = distinct && (yield* divided(distinct, yield* oddPart(repeated)));
  if (!odd) throw new Error("a factor does not divide its polynomial");
  return odd;
}
