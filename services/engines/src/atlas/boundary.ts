import type { Work } from "../math/budget.ts";
import { at } from "../math/numbers.ts";
import { contracted, leading, type Polynomial, shifted, trimmed } from "./polynomial.ts";
import { oddPart } from "./square-free.ts";

/** numerator / 2^bits. */
export interface Dyadic {
  numerator: bigint;
  bits: number;
}

/** Bisection seldom goes deeper, unless the polynomial touches zero. */
const usualDepth = 12;

/** Re(q·p̄) on the unit circle, where q = p + z·p′, as a polynomial in y = (1 + cos θ) / 2. */
function* boundaryPolynomial(p: Polynomial): Work<Polynomial> {
  // Clenshaw's recurrence for Σ cₘ·Cₘ(2y − 1), on whole polynomials.
  let [next, afterNext]: [Polynomial, Polynomial] = [[], []];
  for (let m = p.length - 1; m >= 0; m--) {
    let coefficient = 0n;
    for (let k = 0; k + m < p.length; k++) {
      coefficient += BigInt(m === 0 ? k + 1 : 2 * k + m + 2) * (p[k] ?? 0n) * (p[k + m] ?? 0n);
    }
    const twice = m === 0 ? 1n : 2n;
    const current: Polynomial = [];
    for (let k = 0; k <= next.length; k++) {
      current.push(twice * (2n * (next[k - 1] ?? 0n) - (next[k] ?? 0n)) - (afterNext[k] ?? 0n));
    }
    current[0] = at(current, 0) + coefficient;
    [next, afterNext] = [current, next];
    yield;
  }
  return trimmed(next);
}

/**
 * Bisects [0, 1], breadth first, until a value is negative or every piece has no negative Bernstein
 * coefficient. That must happen if some value is negative, or if no root inside is repeated.
 */
function* bisect(polynomial: Polynomial, maxBits = Infinity): Work<Dyadic | "nowhere" | "unsettled"> {
  const pieces = [{ piece: polynomial, numerator: 0n, bits: 0 }];
  for (let next = pieces.shift(); next; next = pieces.shift()) {
    const { piece, numerator, bits } = next;
    const bernstein = yield* shifted(piece.toReversed());
    if (leading(bernstein) < 0n) return { numerator, bits };
    if (at(bernstein, 0) < 0n) return { numerator: numerator + 1n, bits };
    if (bernstein.every((value) => value >= 0n)) continue;
    if (bits === maxBits) return "unsettled";
    const left = contracted(piece, 1n, 1);
    pieces.push(
      { piece: left, numerator: 2n * numerator, bits: bits + 1 },
      { piece: yield* shifted(left), numerator: 2n * numerator + 1n, bits: bits + 1 },
    );
    yield;
  }
  return "nowhere";
}

/** The cosine of an angle at which Re(q·p̄) is negative on the unit circle, if there is one. */
export function* negativeOnCircle(p: Polynomial): Work<Dyadic | undefined> {
  const boundary = yield* boundaryPolynomial(p);
  let found = yield* bisect(boundary, usualDepth);
  if (found === "unsettled") {
    const odd = yield* oddPart(boundary);
    found = yield* bisect(odd);
    // Where the odd part is negative, a repeated factor may happen to be zero.
    if (found !== "nowhere" && odd !== boundary) found = yield* bisect(boundary);
  }
  if (typeof found === "string") return undefined;
  return { numerator: 2n * found.numerator - (1n << BigInt(found.bits)), bits: found.bits };
}
