import { median } from "../bench/lib/measure.ts";

/** The least rise from one quarter to the next that counts. */
const leastRise = 0.02;

/**
 * Cuts evenly spaced samples into quarters, of which the first is warm-up. Memory keeps growing if the
 * median rises from the second to the third, and again to the fourth. A heap that grows once and stays is no leak.
 */
export function growthOf(samples: number[]) {
  const edge = (quarter: number) => Math.round((quarter * samples.length) / 4);
  const quarters = [0, 1, 2, 3].map((quarter) => median(samples.slice(edge(quarter), edge(quarter + 1))));
  const rises = (to: number) => quarters[to]! > quarters[to - 1]! * (1 + leastRise);
  return { quarters, keepsGrowing: rises(2) && rises(3) };
}
