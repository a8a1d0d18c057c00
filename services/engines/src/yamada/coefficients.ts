import type { Work } from "../math/budget.ts";
import type { Moves } from "./frontier.ts";

/**
 * A Laurent polynomial for each state, in rows of `length` coefficients from the exponent `lowest`.
 * A coefficient is Σ limbs[k] · base^k. Limbs are whole doubles, kept small enough for every sum to be exact.
 */
export interface Table {
  lowest: number;
  length: number;
  limbs: Float64Array[];
}

const base = 2 ** 22;

/** For each row, the columns from its first non-zero coefficient to just past its last; and the largest limb. */
function* survey({ length, limbs }: Table, rows: number): Work<{ firsts: Int32Array; ends: Int32Array; max: number }> {
  const [firsts, ends] = [new Int32Array(rows).fill(length), new Int32Array(rows)];
  let max = 0;
  function surveyRow(limb: Float64Array, row: number): void {
    const offset = row * length;
    let first = 0;
    let end = length;
    while (first < end && limb[offset + first] === 0) first++;
    if (first === end) return;
    while (limb[offset + end - 1] === 0) end--;
    let largest = max;
    for (let cell = offset + first; cell < offset + end; cell++) {
      const size = Math.abs(limb[cell] ?? 0);
      if (size > largest) largest = size;
    }
    max = largest;
    firsts[row] = Math.min(firsts[row] ?? 0, first);
    ends[row] = Math.max(ends[row] ?? 0, end);
  }
  for (const limb of limbs) {
    for (let row = 0; row < rows; row++) {
      surveyRow(limb, row);
      if (row % 4096 === 4095) yield;
    }
  }
  return { firsts, ends, max };
}

/** Brings every limb to at most `base`, with a new one on top if need be. Which coefficients are zero stays known. */
function* carry({ limbs }: Table): Work<void> {
  for (const [place, limb] of limbs.entries()) {
    let above = limbs[place + 1];
    for (let cell = 0; cell < limb.length; cell++) {
      const excess = Math.trunc((limb[cell] ?? 0) / base);
      if (excess !== 0) {
        above ??= limbs[place + 1] = new Float64Array(limb.length);
        above[cell] = (above[cell] ?? 0) + excess;
        limb[cell] = (limb[cell] ?? 0) - excess * base;
      }
      if (cell % 2 ** 18 === 0) yield;
    }
  }
}

function addScaled(to: Float64Array, offset: number, from: Float64Array, first: number, end: number, by: number): void {
  for (let cell = first; cell < end; cell++) to[cell + offset] = (to[cell + offset] ?? 0) + by * (from[cell] ?? 0);
}

/** The next states' polynomials. `afford` is told the bytes that both tables take, before they do. */
export function* transfer(
  from: Table,
  { sources, targets, weights }: Moves,
  rows: { from: number; to: number },
  afford: (bytes: number) => void,
): Work<Table> {
  const { firsts, ends, max } = yield* survey(from, rows.from);
  const gains = new Float64Array(rows.to);
  let [gain, low, high] = [0, Infinity, -Infinity];
  for (let move = 0; move < sources.length; move++) {
    const source = sources[move] ?? 0;
    const target = targets[move] ?? 0;
    if (ends[source] === 0) continue;
    for (const { exponent, factor } of weights[move] ?? []) {
      gain = Math.max(gain, (gains[target] = (gains[target] ?? 0) + Math.abs(factor)));
      low = Math.min(low, (firsts[source] ?? 0) + exponent);
      high = Math.max(high, (ends[source] ?? 0) + exponent);
    }
    if (move % 16_384 === 16_383) yield;
  }
  if (gain === 0) return { lowest: 0, length: 0, limbs: [] };
  if (gain * base > 2 ** 52) throw new RangeError(`one step multiplies a coefficient by ${gain}`);
  if (gain * max > 2 ** 52) yield* carry(from);

  const length = high - low;
  afford(8 * from.limbs.length * (rows.from * from.length + rows.to * length));
  const limbs = [];
  for (const limb of from.limbs) {
    const next = new Float64Array(rows.to * length);
    for (let move = 0; move < sources.length; move++) {
      const source = sources[move] ?? 0;
      const start = source * from.length;
      const offset = (targets[move] ?? 0) * length - low - start;
      for (const { exponent, factor } of weights[move] ?? []) {
        addScaled(next, offset + exponent, limb, start + (firsts[source] ?? 0), start + (ends[source] ?? 0), factor);
      }
      if (move % 2048 === 2047) yield;
    }
    limbs.push(next);
  }
  return { lowest: from.lowest + low, length, limbs };
}

/** The first row's non-zero coefficients, by rising exponent. */
export function firstRow({ lowest, length, limbs }: Table): Map<number, bigint> {
  const terms = Array.from({ length }, (_, column): [number, bigint] => [
    lowest + column,
    limbs.reduceRight((sum, limb) => sum * BigInt(base) + BigInt(limb[column] ?? 0), 0n),
  ]);
  return new Map(terms.filter(([, coefficient]) => coefficient !== 0n));
}
