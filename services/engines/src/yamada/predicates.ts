import { at, bitLength, sign } from "../math/numbers.ts";
import { cross, dot, minus, type Skeleton, toIntegers, type Vector } from "./skeleton.ts";

/** A point as the viewer sees it. `x` and `y` round `u` and `v`, and keep their order. */
export interface Seen {
  u: bigint;
  v: bigint;
  /** Larger is nearer to the viewer. */
  depth: bigint;
  x: number;
  y: number;
  /** Bounds the errors of `x` and `y`, in units of 2^-53. */
  size: number;
}

/** Plane axes u and v that make (u, v, direction) right-handed. */
export function frameOf(direction: number[]): [Vector, Vector, Vector] {
  const d = at(toIntegers([direction]), 0);
  const u = cross(d[0] === 0n && d[2] === 0n ? [0n, 0n, 1n] : [0n, 1n, 0n], d);
  return [u, cross(d, u), d];
}

export function look({ exact }: Skeleton, direction: number[]): Seen[] {
  const [uAxis, vAxis, d] = frameOf(direction);
  const points = exact.map((point) => ({ u: dot(point, uAxis), v: dot(point, vAxis), depth: dot(point, d) }));
  // Products of the doubles must stay finite. What a shift drops counts as error.
  const bits = bitLength(points.reduce((all, { u, v }) => all | (u < 0n ? -u : u) | (v < 0n ? -v : v), 0n));
  const shift = BigInt(Math.max(0, bits - 500));
  return points.map(({ u, v, depth }) => {
    const [x, y] = [Number(u >> shift), Number(v >> shift)];
    return { u, v, depth, x, y, size: Math.abs(x) + Math.abs(y) + (shift > 0n ? 2 ** 53 : 0) };
  });
}

/** Twice the signed area of a triangle: positive if it runs counter-clockwise. */
export function area(a: Seen, b: Seen, c: Seen): bigint {
  return (b.u - a.u) * (c.v - a.v) - (b.v - a.v) * (c.u - a.u);
}

/** The sign of `area`, from doubles wherever their error cannot change it. */
export function turn(a: Seen, b: Seen, c: Seen): number {
  const estimate = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
  const error = 2 ** -48 * (a.size + b.size) * (a.size + c.size);
  return Math.abs(estimate) > error ? Math.sign(estimate) : sign(area(a, b, c));
}

/** Whether two segments that leave `from` run on together in the picture. */
export function overlapFrom(from: Seen, a: Seen, b: Seen): boolean {
  return turn(from, a, b) === 0 && (a.u - from.u) * (b.u - from.u) + (a.v - from.v) * (b.v - from.v) > 0n;
}

/** Whether two segments that leave `from` run on together in space. */
export function overlapInSpace(from: Vector, a: Vector, b: Vector): boolean {
  const [first, second] = [minus(a, from), minus(b, from)];
  return cross(first, second).every((part) => part === 0n) && dot(first, second) > 0n;
}

/** Whether two closed intervals, with their ends in either order, share a point. */
export function intervalsMeet(a: bigint, b: bigint, c: bigint, d: bigint): boolean {
  return Math.abs(sign(a - c) + sign(a - d) + sign(b - c) + sign(b - d)) < 4;
}

/** Whether the closed segments ab and cd share a point: they are coplanar, and meet along every axis. */
export function meetInSpace(a: Vector, b: Vector, c: Vector, d: Vector): boolean {
  const [ab, cd] = [minus(b, a), minus(d, c)];
  const [toC, toD] = [cross(ab, minus(c, a)), cross(ab, minus(d, a))];
  const [toA, toB] = [cross(cd, minus(a, c)), cross(cd, minus(b, c))];
  return (
    dot(toC, cd) === 0n &&
    ([0, 1, 2] as const).every(
      (axis) =>
        toC[axis] * toD[axis] <= 0n && toA[axis] * toB[axis] <= 0n && intervalsMeet(a[axis], b[axis], c[axis], d[axis]),
    )
  );
}
