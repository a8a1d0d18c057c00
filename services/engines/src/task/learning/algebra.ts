import { plus, type Vector } from "../../math/vectors.ts";

/** matrix + factor × v vᵀ. */
export function plusOuter(matrix: Vector[], v: Vector, factor = 1): Vector[] {
  return matrix.map((row, at) => plus(row, v, factor * (v[at] ?? 0)));
}

export function diagonal(size: number, value: number): Vector[] {
  return Array.from({ length: size }, (_, row) => Array.from({ length: size }, (__, at) => (at === row ? value : 0)));
}

/** Solves matrix × x = b by elimination. The matrix is positive definite, so it needs no pivoting. */
export function solve(matrix: Vector[], b: Vector): Vector {
  let rows = matrix.map((row, at) => [...row, b[at] ?? 0]);
  for (const at of rows.keys()) {
    const pivot = rows[at] ?? [];
    const unit = pivot.map((value) => value / (pivot[at] ?? 1));
    rows = rows.map((row, index) => (index === at ? unit : plus(row, unit, -(row[at] ?? 0))));
  }
  return rows.map((row) => row.at(-1) ?? 0);
}

/** Each score's share of the sum of their exponentials. */
export function softmax(scores: Vector): Vector {
  const top = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - top));
  const total = odds.reduce((sum, value) => sum + value, 0);
  return odds.map((value) => value / total);
}

/** The first of the highest. */
export function best<T>(options: readonly T[], score: (option: T, at: number) => number): T | undefined {
  const scores = options.map(score);
  return options[scores.indexOf(Math.max(...scores))];
}
