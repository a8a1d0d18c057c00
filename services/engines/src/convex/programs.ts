import type { Instance } from "@runassay/core";
import { at } from "../math/numbers.ts";
import { dot, plus, type Vector } from "../math/vectors.ts";
import {
  columnsOf,
  entrywise,
  factorOf,
  filled,
  levelling,
  type Matrix,
  mostPositive,
  normInf,
  scaled,
  times,
} from "./algebra.ts";
import {
  type Answer,
  invalid,
  matrixOf,
  type Parameters,
  passes,
  type Problem,
  type Reply,
  type Residuals,
  type Template,
  unsolved,
  vectorOf,
} from "./problem.ts";

/** min ½xᵀPx + cᵀx, where the first `p` of `rows` equal their `bounds` and the rest are at most theirs. */
interface Program {
  P: Matrix;
  c: Vector;
  rows: Matrix;
  bounds: Vector;
  p: number;
}

const tolerance = 1e-6;
const within = (value: number, ...sizes: number[]): Residuals[string] => ({
  value,
  tolerance: tolerance * Math.max(1, ...sizes.map(Math.abs)),
});

const sizesOf = (matrix: Matrix, x: Vector): Vector => matrix.map((row) => normInf(entrywise(row, x)));

/** The residual that uses most of its own tolerance. */
function worst(values: Vector, sizes: Vector): Residuals[string] {
  const all = values.map((value, k) => within(value, sizes[k] ?? 0));
  return all.reduce((a, b) => (b.value / b.tolerance <= a.value / a.tolerance ? a : b), within(0));
}

function feasibility({ rows, p }: Program, x: Vector, bounds: Vector): Residuals[string] {
  const excess = plus(times(rows, x), bounds, -1).map((value, i) => (i < p ? Math.abs(value) : Math.max(0, value)));
  return worst(excess, sizesOf(rows, x));
}

/** The KKT conditions, for multipliers whose inequalities' part is not negative. */
function optimality(program: Program, x: Vector, duals: Vector): { objective: number; residuals: Residuals } {
  const { P, c, rows, bounds } = program;
  const [columns, curve] = [columnsOf(rows, c.length), times(P, x)];
  const objective = dot(x, curve) / 2 + dot(c, x);
  const gradient = plus(plus(c, curve), times(columns, duals));
  const gap = dot(x, curve) + dot(c, x) + dot(bounds, duals);
  const residuals = {
    feasibility: feasibility(program, x, bounds),
    stationarity: within(normInf(gradient), normInf(c), normInf(curve), mostPositive(sizesOf(columns, duals))),
    complementarity: within(Math.abs(gap), dot(x, curve), dot(c, x), normInf(entrywise(c, x))),
  };
  return { objective, residuals };
}

/** Farkas: a sum of the constraints that reads 0 ≤ -1. */
function contradiction({ rows, bounds, c }: Program, duals: Vector): Residuals | undefined {
  const shortfall = -dot(bounds, duals);
  const residuals = { combination: within(normInf(times(columnsOf(rows, c.length), duals)) / shortfall) };
  return shortfall > 0 && passes(residuals) ? residuals : undefined;
}

/** A direction that no constraint stops, in which the objective falls by 1 for each step and does not curve. */
function descent(program: Program, ray: Vector): Residuals | undefined {
  const excess = times(program.rows, ray).map((value, i) => (i < program.p ? Math.abs(value) : value));
  const residuals = { recession: within(mostPositive(excess)), curvature: within(normInf(times(program.P, ray))) };
  return dot(program.c, ray) < 0 && passes(residuals) ? residuals : undefined;
}

function medianDistance(all: Vector): number {
  const distances = all.filter((size) => size > 0 && size < Infinity).toSorted((a, b) => a - b);
  return distances[(distances.length - 1) >> 1] ?? Infinity;
}

/** The program in units in which its numbers are near 1, as the solver's tolerances are partly absolute. */
function levelledForm(given: Program): { levelled: Program; units: Vector; rowLevels: Vector; level: number } {
  const { P, c, rows, bounds } = given;
  const evened = rows.map((row) => scaled(row, levelling(normInf(row))));
  const shares = columnsOf(evened, c.length).map((column, j) =>
    levelling(normInf(column) || Math.sqrt(P[j]?.[j] ?? 0)),
  );
  const reaches = rows.map((row, i) => Math.abs(at(bounds, i)) / normInf(entrywise(row, shares)));
  const stops = P.map((row, j) => Math.abs(at(c, j)) / at(row, j) / at(shares, j));
  // The answer lies about where a constraint or the curvature stops it, and no nearer than the constraints allow.
  const forced = reaches.filter((reach, i) => reach < Infinity && (i < given.p || at(bounds, i) < 0));
  const stopped = Math.min(medianDistance(reaches), medianDistance(stops));
  const units = scaled(shares, 1 / levelling(Math.max(stopped < Infinity ? stopped : 0, ...forced)));
  const rowLevels = rows.map((row, i) => levelling(normInf(entrywise(row, units)) || Math.abs(at(bounds, i))));
  const curved = P.map((row, j) => scaled(entrywise(row, units), at(units, j)));
  const level = levelling(Math.max(normInf(entrywise(c, units)), ...curved.map(normInf)));
  const levelled = {
    p: given.p,
    P: curved.map((row) => scaled(row, level)),
    c: scaled(entrywise(c, units), level),
    rows: rows.map((row, i) => scaled(entrywise(row, units), at(rowLevels, i))),
    bounds: entrywise(bounds, rowLevels),
  };
  return { levelled, units, rowLevels, level };
}

function parametersOf({ P, c, rows, bounds, p }: Program): Parameters {
  const n = c.length;
  const F = factorOf(P);
  if (!F) throw invalid("P is not positive semidefinite, so the problem is not convex.");
  const inequalities =
    rows.length > p ? { G: columnsOf(rows.slice(p), n).flat(), h: bounds.slice(p) } : { G: filled(n, 0), h: [1] };
  return {
    c,
    ...inequalities,
    ...(p > 0 && { A: columnsOf(rows.slice(0, p), n).flat(), b: bounds.slice(0, p) }),
    ...(P.length > 0 && { F: columnsOf(F, n).flat() }),
  };
}

function pose(instance: Instance, P: Matrix, c: Vector): Problem {
  const [A, G] = [matrixOf("A", instance.A, c.length), matrixOf("G", instance.G, c.length)];
  const [m, p] = [G.length, A.length];
  const given = {
    P,
    c,
    p,
    rows: [...A, ...G],
    bounds: [...vectorOf("b", instance.b, p), ...vectorOf("h", instance.h, m)],
  };
  const { levelled, units, rowLevels, level } = levelledForm(given);
  const parameters = parametersOf(levelled);
  const dualsOf = ({ duals }: Reply): Vector | undefined =>
    duals
      ?.slice(-p - Math.max(m, 1))
      .slice(0, p + m)
      .map((value, i) => (i < p ? value : Math.max(0, value)));
  const split = (duals: Vector): object => ({ equalities: duals.slice(0, p), inequalities: duals.slice(p) });

  function optimum(point: Vector, multipliers: Vector): Answer {
    const [x, duals] = [entrywise(point, units), scaled(entrywise(multipliers, rowLevels), 1 / level)];
    const { objective, residuals } = optimality(given, x, duals);
    const found = { x, objective, multipliers: split(duals), residuals };
    if (passes(residuals) && passes(optimality(levelled, point, multipliers).residuals))
      return { status: "optimal", ...found };
    return unsolved("The solver's point fails the optimality check.", found);
  }

  function infeasible(multipliers: Vector | undefined): Answer {
    const residuals = multipliers && contradiction(levelled, multipliers);
    if (!residuals) return unsolved("The solver finds no feasible point, and its certificate of that fails the check.");
    const certificate = split(scaled(entrywise(multipliers, rowLevels), -1 / dot(levelled.bounds, multipliers)));
    const reason = "The constraints, weighted as in the certificate, add up to 0 ≤ -1.";
    return { ...unsolved(reason, { certificate, residuals }), status: "infeasible" };
  }

  return {
    shape: { template: P.length > 0 ? "qp" : "lp", m, n: c.length, p },
    parameters,
    objectiveTolerance: (objective) => within(0, objective).tolerance,
    async judge(reply, solve): Promise<Answer> {
      const multipliers = dualsOf(reply);
      if (reply.status === "Solved" && reply.x && multipliers) return optimum(reply.x, multipliers);
      if (reply.status.endsWith("PrimalInfeasible")) return infeasible(multipliers);
      if (!reply.status.endsWith("DualInfeasible")) return unsolved(`The solver stopped with ${reply.status}.`);
      // A way down shows that the problem is unbounded only if there is a point to start from.
      const start = await solve({ ...parameters, c: filled(c.length, 0) });
      if (start.status.endsWith("PrimalInfeasible")) return infeasible(dualsOf(start));
      const ray = reply.x && scaled(reply.x, 1 / Math.abs(dot(levelled.c, reply.x)));
      const falling = ray && descent(levelled, ray);
      const residuals = start.x &&
        falling && { ...falling, feasibility: feasibility(levelled, start.x, levelled.bounds) };
      if (!ray || !start.x || !residuals || !passes(residuals)) {
        return unsolved("The solver finds no least value, and gives no certificate of that which passes the check.");
      }
      const certificate = { point: entrywise(start.x, units), ray: scaled(entrywise(ray, units), level) };
      const reason = "From the certificate's point, each step along its ray is feasible and lowers the objective by 1.";
      return { ...unsolved(reason, { certificate, residuals }), status: "unbounded" };
    },
  };
}

export const lp: Template = {
  fields: ["c", "G", "h", "A", "b"],
  pose: (instance) => pose(instance, [], vectorOf("c", instance.c)),
};

export const qp: Template = {
  fields: ["P", "q", "G", "h", "A", "b"],
  pose(instance) {
    const q = vectorOf("q", instance.q);
    const P = matrixOf("P", vectorOf("P", instance.P, q.length), q.length);
    const transposed = columnsOf(P, q.length);
    // One triangle alone would be read as another problem than its writer meant.
    if (P.some((row, i) => normInf(plus(row, at(transposed, i), -1)) > 1e-9 * normInf(row))) {
      throw invalid("P is not symmetric. Give the whole matrix.");
    }
    return pose(
      instance,
      P.map((row, i) => plus(scaled(row, 0.5), at(transposed, i), 0.5)),
      q,
    );
  },
};
