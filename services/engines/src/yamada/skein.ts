import { at } from "../math/numbers.ts";

/** A small Laurent polynomial in A, as its terms. */
export type Weight = { exponent: number; factor: number }[];

/** A partition of arc ends, as each end's block, with its weight. */
export interface Term {
  blocks: number[];
  weight: Weight;
}

const power = (exponent: number, factor = 1): Weight => [{ exponent, factor }];

function collect(terms: Weight): Weight {
  const sums: Weight = [];
  for (const { exponent, factor } of terms) {
    const sum = sums.find((term) => term.exponent === exponent);
    if (sum) sum.factor += factor;
    else sums.push({ exponent, factor });
  }
  return sums.filter(({ factor }) => factor !== 0);
}

const negated = (weight: Weight): Weight => weight.map(({ exponent, factor }) => ({ exponent, factor: -factor }));

/** Times -σ, where σ = A + 1 + A⁻¹. */
function timesMinusSigma(weight: Weight): Weight {
  const shifted = (by: number): Weight => weight.map(({ exponent, factor }) => ({ exponent: exponent + by, factor }));
  return negated(collect([...shifted(-1), ...weight, ...shifted(1)]));
}

/** R(X[a,b,c,d]) = A·R(a–d, b–c) + A⁻¹·R(a–b, c–d) + R(V[a,b,c,d]). */
export const crossingTerms: Term[] = [
  { blocks: [0, 1, 1, 0], weight: power(1) },
  { blocks: [0, 0, 1, 1], weight: power(-1) },
  { blocks: [0, 0, 0, 0], weight: power(0) },
];

/** A node's ends are one block. An isolated node is -1. */
export function nodeTerms(degree: number): Term[] {
  return [{ blocks: Array.from({ length: degree }, () => 0), weight: power(0, degree === 0 ? -1 : 1) }];
}

export const unchanged: Term[] = [{ blocks: [], weight: power(0) }];

const gone = -1;

/** Deletion and contraction of the edge between two ends. A block that empties is a lone vertex, which is -1. */
function join({ blocks, weight }: Term, first: number, second: number): Term[] {
  const [a, b] = [at(blocks, first), at(blocks, second)];
  const rest = blocks.with(first, gone).with(second, gone);
  const term = (left: number[], touched: number[], factor: Weight): Term => ({
    blocks: left,
    weight: touched.reduce((product, block) => (left.includes(block) ? product : negated(product)), factor),
  });
  if (a === b) return [term(rest, [a], timesMinusSigma(weight))];
  const merged = rest.map((block) => (block === b ? a : block));
  return [term(rest, [a, b], weight), term(merged, [a], weight)];
}

/** Makes the joins in each term, drops the joined ends, and adds terms that come out alike. */
export function joinAll(terms: Term[], joins: [number, number][]): Term[] {
  const sums = new Map<string, Term>();
  for (const term of joins.reduce((all, pair) => all.flatMap((each) => join(each, ...pair)), terms)) {
    const left = term.blocks.filter((block) => block !== gone);
    const blocks = left.map((block) => left.indexOf(block));
    const key = blocks.join();
    sums.set(key, { blocks, weight: collect([...(sums.get(key)?.weight ?? []), ...term.weight]) });
  }
  return [...sums.values()].filter(({ weight }) => weight.length > 0);
}
