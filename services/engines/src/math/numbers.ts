/** An element that the caller knows to exist. */
export function at<T>(list: ArrayLike<T>, index: number): T {
  const element = list[index];
  if (element === undefined) throw new RangeError(`no element ${index} among ${list.length}`);
  return element;
}

export const abs = (value: bigint): bigint => (value < 0n ? -value : value);
export const sign = (value: bigint): number => (value > 0n ? 1 : value < 0n ? -1 : 0);

/** The length of the magnitude in bits, rounded up to a multiple of four. */
export const bitLength = (value: bigint): number => 4 * abs(value).toString(16).length;

/** A finite double as mantissa · 2^exponent, exactly. The exponent is at most 0. */
export function dyadic(value: number): { mantissa: bigint; exponent: number } {
  let [scaled, exponent] = [value, 0];
  for (; !Number.isInteger(scaled); exponent--) scaled *= 2;
  return { mantissa: BigInt(scaled), exponent };
}

/** A quotient as a double, good to about 60 bits however long its terms are. */
export function approximate(numerator: bigint, denominator: bigint): number {
  const shift = 64 + bitLength(denominator) - bitLength(numerator);
  return Number((numerator << BigInt(shift)) / denominator) * 2 ** -64 * 2 ** (64 - shift);
}
