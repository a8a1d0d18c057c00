import type { RationalInput } from "@runassay/core";
import type { Work } from "../math/budget.ts";
import { abs, approximate, dyadic } from "../math/numbers.ts";

/** The denominator is positive. */
export type Rational = [numerator: bigint, denominator: bigint];

function* gcdInTurns(first: bigint, second: bigint): Work<bigint> {
  let [a, b] = [abs(first), abs(second)];
  for (let steps = 1; b !== 0n; steps++) {
    const rest = a % b;
    a = b;
    b = rest;
    if (steps % 256 === 0) yield;
  }
  return a;
}

/** For numbers of which one is short. */
export function gcd(a: bigint, b: bigint): bigint {
  const work = gcdInTurns(a, b);
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

export function lowestTerms(numerator: bigint, denominator: bigint, common = gcd(numerator, denominator)): Rational {
  return [numerator / common, denominator / common];
}

export function* lowestTermsInTurns(numerator: bigint, denominator: bigint): Work<Rational> {
  return lowestTerms(numerator, denominator, yield* gcdInTurns(numerator, denominator));
}

export function rationalOf(input: RationalInput): Rational {
  if (typeof input === "object") return lowestTerms(BigInt(input.numerator), BigInt(input.denominator));
  if (typeof input === "number") {
    const { mantissa, exponent } = dyadic(input);
    return [mantissa, 1n << BigInt(-exponent)];
  }
  const [whole = "", rest = ""] = input.split(/[/.]/);
  if (input.includes("/")) return lowestTerms(BigInt(whole), BigInt(rest));
  return lowestTerms(BigInt(whole + rest), 10n ** BigInt(rest.length));
}

export function textOf([numerator, denominator]: Rational): string {
  return denominator === 1n ? String(numerator) : `${numerator}/${denominator}`;
}

/** Whether a rational in lowest terms is exactly a double. */
export function isBinary64(value: Rational): boolean {
  const nearest = approximate(...value);
  return Number.isFinite(nearest) && textOf(rationalOf(nearest)) === textOf(value);
}

/** The numerators over the least common denominator, and then that denominator. */
export function overCommonDenominator(values: Rational[]): { numerators: bigint[]; denominator: bigint } {
  const denominator = values.reduce((common, [, own]) => (common / gcd(common, own)) * own, 1n);
  return { numerators: values.map(([top, own]) => top * (denominator / own)), denominator };
}
