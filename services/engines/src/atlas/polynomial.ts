import type { Work } from "../math/budget.ts";
import { at } from "../math/numbers.ts";

/** Whole coefficients, from the constant term up. */
export type Polynomial = bigint[];

export function trimmed<T extends bigint | number>(coefficients: T[]): T[] {
  return coefficients.slice(0, coefficients.findLastIndex((value) => Boolean(value)) + 1);
}

export const leading = (p: Polynomial): bigint => at(p, p.length - 1);

/** p(x + 1). */
export function* shifted(p: Polynomial): Work<Polynomial> {
  const result = [...p];
  for (let low = 0; low < result.length - 1; low++) {
    for (let k = result.length - 2; k >= low; k--) result[k] = (result[k] ?? 0n) + (result[k + 1] ?? 0n);
    if (low % 16 === 15) yield;
  }
  return result;
}

/** p(x · numerator / 2^bits), times the power of two that keeps it whole. */
export function contracted(p: Polynomial, numerator: bigint, bits: number): Polynomial {
  return p.map((value, k) => (value * numerator ** BigInt(k)) << BigInt(bits * (p.length - 1 - k)));
}

/** The quotient, if it is a polynomial with whole coefficients. */
export function* divided(dividend: Polynomial, divisor: Polynomial): Work<Polynomial | undefined> {
  const [rest, quotient]: [Polynomial, Polynomial] = [[...dividend], []];
  while (rest.length >= divisor.length) {
    const factor = leading(rest) / leading(divisor);
    const offset = rest.length - divisor.length;
    divisor.forEach((value, k) => (rest[offset + k] = at(rest, offset + k) - factor * value));
    if (rest.pop() !== 0n) return undefined;
    quotient.unshift(factor);
    yield;
  }
  return rest.every((value) => value === 0n) ? quotient : undefined;
}
