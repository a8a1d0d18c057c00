/** A Laurent polynomial in A: its non-zero coefficients, by exponent. */
export type Polynomial = Map<number, bigint>;

/** Multiplies by (-A)^power. */
export function twisted(polynomial: Polynomial, power: number): Polynomial {
  const sign = power % 2 === 0 ? 1n : -1n;
  return new Map(Array.from(polynomial, ([exponent, coefficient]) => [exponent + power, sign * coefficient]));
}

export function normalized(polynomial: Polynomial): Polynomial {
  return twisted(polynomial, -Math.min(...polynomial.keys()));
}

/** Replaces A by A⁻¹. */
export function mirrored(polynomial: Polynomial): Polynomial {
  return new Map(Array.from(polynomial, ([exponent, coefficient]) => [0 - exponent, coefficient]));
}

export function tableOf(polynomial: Polynomial): Record<string, string> {
  return Object.fromEntries(Array.from(polynomial, ([exponent, coefficient]) => [exponent, String(coefficient)]));
}

export function differences(left: Polynomial, right: Polynomial): { exponent: number; left: string; right: string }[] {
  return [...new Set([...left.keys(), ...right.keys()])]
    .filter((exponent) => left.get(exponent) !== right.get(exponent))
    .toSorted((a, b) => a - b)
    .map((exponent) => ({ exponent, left: String(left.get(exponent) ?? 0), right: String(right.get(exponent) ?? 0) }));
}
