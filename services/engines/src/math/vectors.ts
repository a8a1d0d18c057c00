export type Vector = number[];

export function dot(a: Vector, b: Vector): number {
  return a.reduce((sum, value, at) => sum + value * (b[at] ?? 0), 0);
}

/** a + factor × b. */
export function plus(a: Vector, b: Vector, factor = 1): Vector {
  return a.map((value, at) => value + factor * (b[at] ?? 0));
}
