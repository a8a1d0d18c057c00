// Paired comparisons for benchmarks: both arms get the same items, and the gates are fixed beforehand.
import { readFileSync } from "node:fs";
import { canonicalJson, sha256Hex } from "@runassay/mesh";

/** Fixes a benchmark's clock and randomness, so that two runs print the same report. */
export const reproducible = /^(1|true)$/i.test(process.env.RUNASSAY_REPRODUCIBLE ?? "");

/** Uniform from 0 to 1: mulberry32. */
export function seeded(seed: number) {
  return () => {
    seed = (seed + 0x6d_2b_79_f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export function shuffled<T>(values: readonly T[], random: () => number): T[] {
  return values
    .map((value) => ({ value, at: random() }))
    .toSorted((a, b) => a.at - b.at)
    .map(({ value }) => value);
}

export const meanOf = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;
export const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

export interface Gates {
  minItems: number;
  /** The least difference that the interval's lower end must show. */
  minDifference: number;
}

/** One item's score in both arms. An item may come up in several batches. */
export interface Pair {
  item: string | number;
  batch: number;
  ours: number;
  baseline: number;
}

/** A bootstrap over items. An item that is seen again is no new evidence, so its differences are averaged first. */
function interval(pairs: Pair[]) {
  const byItem = [...Map.groupBy(pairs, ({ item }) => item)].toSorted(([a], [b]) => String(a).localeCompare(String(b)));
  const differences = byItem.map(([, seen]) => meanOf(seen.map(({ ours, baseline }) => ours - baseline)));
  const random = seeded(1);
  const resample = () => meanOf(differences.map(() => differences[Math.floor(random() * differences.length)]!));
  const means = Array.from({ length: 2000 }, resample).toSorted((a, b) => a - b);
  return { items: differences.length, difference: meanOf(differences), low: means[49]!, high: means[1950]! };
}

/** A result that misses a gate is directional, however large: all four flags are then false. */
export function compare(pairs: Pair[], gates: Gates) {
  const all = interval(pairs);
  const excludesZero = ({ items, low, high }: typeof all) => items >= gates.minItems && (low > 0 || high < 0);
  const significant = [...Map.groupBy(pairs, ({ batch }) => batch).values()].map(interval).every(excludesZero);
  const aggregateSignificant = excludesZero(all);
  const gatePassed = all.items >= gates.minItems && all.low >= gates.minDifference;
  const officialClaimAllowed = significant && aggregateSignificant && gatePassed;
  return { ...all, significant, aggregateSignificant, gatePassed, officialClaimAllowed };
}

export function comparisonText({ difference, low, high, items, ...flags }: ReturnType<typeof compare>) {
  const points = (share: number) => `${share < 0 ? "" : "+"}${(100 * share).toFixed(1)}`;
  return `${points(difference)} points (95%: ${points(low)} to ${points(high)}; ${items} items) ${JSON.stringify(flags)}`;
}

/** What a benchmark was run on. The hash leaves out what differs from machine to machine. */
export function manifestOf(settings: object, dataFiles: string[]) {
  const fixed = { ...settings, data: dataFiles.map((path) => sha256Hex(readFileSync(path))) };
  const volatile = reproducible ? {} : { startedAt: new Date().toISOString(), dataFiles };
  return { ...fixed, ...volatile, manifestCanonicalSha256: sha256Hex(canonicalJson(fixed)) };
}

/** The mean gap between confidence and accuracy, over ten bins of equal width. */
export function calibrationError(answers: { confidence: number; right: boolean }[]) {
  const bins = Map.groupBy(answers, ({ confidence }) => Math.min(9, Math.floor(10 * confidence)));
  const gaps = [...bins.values()].map(
    (bin) => bin.length * meanOf(bin.map(({ confidence, right }) => confidence - Number(right))),
  );
  return gaps.reduce((sum, gap) => sum + Math.abs(gap), 0) / answers.length;
}

export function readJsonLines(path: string): any[] {
  return readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export async function inBatches<T, R>(values: T[], size: number, work: (value: T) => Promise<R>) {
  const results: R[] = [];
  for (let at = 0; at < values.length; at += size)
    results.push(...(await Promise.all(values.slice(at, at + size).map(work))));
  return results;
}
