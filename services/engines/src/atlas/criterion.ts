import type { Work } from "../math/budget.ts";
import { type Polynomial, trimmed } from "./polynomial.ts";
import { overCommonDenominator, type Rational } from "./rational.ts";

export type Property = "starlike" | "convex";

export interface Point {
  re: Rational;
  im: Rational;
}

/** f/z or f′, times a positive number. With q = p + z·p′, the property is Re(q/p) > 0 throughout the open disc. */
export function criterionPolynomial(coefficients: Rational[], property: Property): Polynomial {
  const { numerators, denominator } = overCommonDenominator(coefficients);
  return trimmed([
    denominator,
    ...numerators.map((value, k) => (property === "convex" ? BigInt(k + 2) * value : value)),
  ]);
}

export function isInDisc({ re, im }: Point): boolean {
  return (re[0] * im[1]) ** 2n + (im[0] * re[1]) ** 2n < (re[1] * im[1]) ** 2n;
}

/** Re(q/p) at a point, exactly and unreduced. Both terms are zero at a zero of p. */
export function* criterionAt(p: Polynomial, { re, im }: Point): Work<{ numerator: bigint; denominator: bigint }> {
  const { numerators, denominator } = overCommonDenominator([re, im]);
  const [x = 0n, y = 0n] = numerators;
  let [pRe, pIm, qRe, qIm, scale] = [0n, 0n, 0n, 0n, 1n];
  for (let k = p.length - 1; k >= 0; k--, scale *= denominator) {
    const term = (p[k] ?? 0n) * scale;
    [pRe, pIm] = [pRe * x - pIm * y + term, pRe * y + pIm * x];
    [qRe, qIm] = [qRe * x - qIm * y + BigInt(k + 1) * term, qRe * y + qIm * x];
    if (k % 16 === 15) yield;
  }
  return { numerator: qRe * pRe + qIm * pIm, denominator: pRe * pRe + pIm * pIm };
}
