import { dot, plus, type Vector } from "../math/vectors.ts";

/** By rows. */
export type Matrix = Vector[];

export const times = (matrix: Matrix, x: Vector): Vector => matrix.map((row) => dot(row, x));
export const scaled = (vector: Vector, factor: number): Vector => vector.map((value) => value * factor);
export const entrywise = (a: Vector, b: Vector): Vector => a.map((value, k) => value * (b[k] ?? 1));
export const filled = (length: number, value: number): Vector => {
  const vector = [];
  while (vector.length < length) vector.push(value);
  return vector;
};

/** The largest entry, or 0 if none is positive. NaN stays NaN. */
export const mostPositive = (vector: Vector): number => vector.reduce((most, value) => Math.max(most, value), 0);
export const normInf = (vector: Vector): number => vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

export function columnsOf(matrix: Matrix, count: number): Matrix {
  return filled(count, 0).map((_, column) => matrix.map((row) => row[column] ?? 0));
}

/** The power of two that brings this size to about 1, or 1 for a size of 0. Scaling by it rounds nothing. */
export function levelling(size: number): number {
  return size > 0 ? 2 ** Math.max(-1000, Math.min(1000, -Math.round(Math.log2(size)))) : 1;
}

/** A square F with FᵀF = P, by Cholesky's method with pivoting, if the symmetric P is positive semidefinite. */
export function factorOf(P: Matrix): Matrix | undefined {
  const diagonalOf = (matrix: Matrix): Vector => matrix.map((row, k) => row[k] ?? 0);
  const roots = diagonalOf(P).map(Math.sqrt);
  // With a unit diagonal, one tolerance suits every row.
  let rest = P.map((row, i) => row.map((value, j) => (value === 0 ? 0 : value / (roots[i] ?? 0) / (roots[j] ?? 0))));
  const F = P.map((): Vector => {
    const diagonal = diagonalOf(rest);
    const pivot = mostPositive(diagonal);
    if (!(pivot > 1e-13)) return filled(P.length, 0);
    const row = scaled(rest[diagonal.indexOf(pivot)] ?? [], 1 / Math.sqrt(pivot));
    rest = rest.map((each, k) => plus(each, row, -(row[k] ?? 0)));
    return entrywise(row, roots);
  });
  // Only rounding may be left: any real negative curvature can make the problem unbounded.
  return normInf(rest.flat()) <= 1e-12 ? F : undefined;
}
