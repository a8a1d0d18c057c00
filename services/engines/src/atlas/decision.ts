import type { Work } from "../math/budget.ts";
import { at, bitLength } from "../math/numbers.ts";
import { type Dyadic, negativeOnCircle } from "./boundary.ts";
import { criterionAt, criterionPolynomial, isInDisc, type Point, type Property } from "./criterion.ts";
import { contracted, type Polynomial } from "./polynomial.ts";
import { lowestTerms, type Rational } from "./rational.ts";
import { hasZeroInDisc } from "./zeros.ts";

export type Decision = { holds: true; reason: string } | { holds: false; reason: string; witness: Point };

/** Rounded down. */
function squareRoot(value: bigint): bigint {
  let root = 1n << BigInt(bitLength(value) / 2);
  while (root * root > value) root = (root + value / root) / 2n;
  return root;
}

/** The criterion is negative on the circle of this radius at this angle, and so at short enough a way inside. */
function* witnessNear(p: Polynomial, radius: Dyadic, cosine: Dyadic): Work<Point> {
  for (let bits = 2n; ; bits += 1n + bits / 3n) {
    const inside = (1n << bits) - 1n;
    const x = (inside * cosine.numerator) / (1n << BigInt(cosine.bits));
    const scaled = (value: bigint): Rational =>
      lowestTerms(value * radius.numerator, 1n << (bits + BigInt(radius.bits)));
    const point = { re: scaled(x), im: scaled(squareRoot(inside * inside - x * x)) };
    if (isInDisc(point) && (yield* criterionAt(p, point)).numerator < 0n) return point;
    yield;
  }
}

/**
 * The criterion is unbounded below near the zero nearest to the origin, so it is negative somewhere on
 * every circle that passes just inside that zero. Bisecting on the radius finds such a circle.
 */
function* witnessBesideZero(p: Polynomial): Work<Point> {
  // Some zero has a modulus of at most n·|p₀/pₖ|^(1/k), for every k. Bit lengths are good to within 4.
  const exponents = p.map((value, k) =>
    k > 0 && value ? (bitLength(value) - bitLength(at(p, 0)) - 4) / k : -Infinity,
  );
  let bits = Math.max(0, Math.floor(Math.max(...exponents) - Math.log2(p.length)));
  for (let below = 0n; ;) {
    const radius = { numerator: 2n * below + 1n, bits: ++bits };
    const inner = contracted(p, radius.numerator, bits);
    const cosine = yield* negativeOnCircle(inner);
    if (cosine) return yield* witnessNear(p, radius, cosine);
    below = (yield* hasZeroInDisc(inner)) ? 2n * below : radius.numerator;
  }
}

/**
 * Decides the property exactly. Re(q/p) is harmonic where p has no zero, and is 1 at the origin. So it is
 * positive in the open disc if and only if p has no zero in the closed one and Re(q·p̄) ≥ 0 on the circle.
 */
export function* decide(coefficients: Rational[], property: Property): Work<Decision> {
  const p = criterionPolynomial(coefficients, property);
  const [name, criterion] = property === "starlike" ? ["f(z)/z", "Re(z·f′/f)"] : ["f′", "Re(1 + z·f″/f′)"];
  const cosine = yield* negativeOnCircle(p);
  if (cosine) {
    const witness = yield* witnessNear(p, { numerator: 1n, bits: 0 }, cosine);
    return { holds: false, reason: `${criterion} is negative on part of the unit circle.`, witness };
  }
  if (yield* hasZeroInDisc(p)) {
    return {
      holds: false,
      reason: `${name} has a zero in the closed unit disc.`,
      witness: yield* witnessBesideZero(p),
    };
  }
  return { holds: true, reason: `${name} has no zero in the closed unit disc, and ${criterion} ≥ 0 on the circle.` };
}
