import type { Instance, TemplateName } from "@runassay/core";
import { at } from "../math/numbers.ts";
import { dot, plus, type Vector } from "../math/vectors.ts";
import {
  columnsOf,
  entrywise,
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
  type Residuals,
  type Template,
  unsolved,
  vectorOf,
} from "./problem.ts";

/** min ‖Ax − b‖² + Σ weightsⱼ·|xⱼ|, with lower ≤ x ≤ upper. */
interface Data {
  columns: Matrix;
  b: Vector;
  lower: Vector;
  upper: Vector;
  weights: Vector;
}

/** A point, its gradient g = 2Aᵀ(Ax − b), and the tolerances for a slope and for the objective. */
interface Trial extends Data {
  x: Vector;
  g: Vector;
  slope: number;
  height: number;
}

interface Declaration {
  name: TemplateName;
  fields: Template["fields"];
  /** What it sets, beside A and b. */
  read(instance: Instance, n: number): Partial<Data>;
  parameters(data: Data): Parameters;
  check(trial: Trial): Residuals;
}

/** Clarabel drops a constraint whose bound is this large. */
const noBound = 1e30;
/** In levelled units, an interior-point method leaves up to this much where the answer has zero. */
const dust = 1e-8;

const clipped = (x: Vector, { lower, upper }: Data): Vector =>
  x.map((value, j) => Math.min(Math.max(value, at(lower, j)), at(upper, j)));

function image({ columns, b }: Data, x: Vector): Vector {
  return b.map((_, i) => columns.reduce((sum, column, j) => sum + (column[i] ?? 0) * (x[j] ?? 0), 0));
}

/** b, or what bounds that exclude zero force in its place. */
function targetOf(data: Data): Vector {
  const forced = image(data, clipped(filled(data.columns.length, 0), data));
  return normInf(forced) > normInf(data.b) ? forced : data.b;
}

/** Sweeps of coordinate descent. They restore what the solver loses beside bounds that dwarf b. */
function polished(data: Data, start: Vector): Vector {
  const x = [...start];
  for (let sweep = 0; sweep < 30; sweep++) {
    let residual = plus(image(data, x), data.b, -1);
    for (const [j, column] of data.columns.entries()) {
      const free = at(x, j) - (dot(column, residual) / dot(column, column) || 0);
      const next = Math.min(Math.max(free, at(data.lower, j)), at(data.upper, j));
      residual = plus(residual, column, next - at(x, j));
      x[j] = next;
    }
  }
  return x;
}

/** About how much of ‖Ax − b‖² can hide in the rounding of terms that cancel. */
function blurOf(data: Data, x: Vector): number {
  const sizes = image({ ...data, columns: data.columns.map((column) => column.map(Math.abs)) }, x.map(Math.abs));
  return (Number.EPSILON * Math.hypot(...sizes)) ** 2;
}

/** The tolerances follow b, or `unit` if b is smaller. No bound widens them. */
function trialOf(data: Data, unit: number, x: Vector): Trial & { objective: number } {
  const residual = plus(image(data, x), data.b, -1);
  return {
    ...data,
    x,
    g: scaled(times(data.columns, residual), 2),
    objective: dot(residual, residual) + dot(data.weights, x.map(Math.abs)),
    slope: 1e-6 * Math.max(unit, 2 * normInf(times(data.columns, data.b))),
    height: 1e-6 * Math.max(unit ** 2, dot(data.b, data.b)),
  };
}

/**
 * The solver's tolerances are partly absolute, so it gets the problem in units in which the target and each
 * column have a length of about 1. An optimum must pass its check in both those units and the caller's.
 */
function pose(declaration: Declaration, instance: Instance): Problem {
  const rows = vectorOf("A", instance.A);
  const [m, n] = [rows.length, vectorOf("Row 0 of A", rows[0]).length];
  const given: Data = {
    columns: columnsOf(matrixOf("A", rows, n), n),
    b: vectorOf("b", instance.b, m),
    lower: filled(n, -Infinity),
    upper: filled(n, Infinity),
    weights: filled(n, 0),
    ...declaration.read(instance, n),
  };
  const target = targetOf(given);
  const level = levelling(Math.hypot(...target));
  const excludesZero = normInf(clipped(filled(n, 0), given)) > 0;
  const unitOfB = normInf(given.b) > 0 ? level / levelling(Math.hypot(...given.b)) : 1;
  const objectiveTolerance = (objective: number): number => 1e-6 * Math.max(1, dot(given.b, given.b), objective);
  const columnLevels = given.columns.map((column) => levelling(Math.hypot(...column)));
  const perUnit = columnLevels.map((own) => level / own);
  const levelled: Data = {
    columns: given.columns.map((column, j) => scaled(column, at(columnLevels, j))),
    b: scaled(given.b, level),
    lower: entrywise(given.lower, perUnit),
    upper: entrywise(given.upper, perUnit),
    // No gradient at an optimum is above 4 here, so any weight above that gives the same zero.
    weights: given.weights.map((weight, j) => Math.min(8, weight * level * at(columnLevels, j))),
  };
  return {
    shape: { template: declaration.name, m, n, p: 0 },
    parameters: { A: levelled.columns.flat(), b: levelled.b, ...declaration.parameters(levelled) },
    objectiveTolerance,
    judge(reply): Answer {
      const crossed = given.lower.findIndex((lower, j) => lower > at(given.upper, j));
      if (crossed >= 0) return { ...unsolved(`lower[${crossed}] is above upper[${crossed}].`), status: "infeasible" };
      if (reply.status !== "Solved" || !reply.x) return unsolved(`The solver stopped with ${reply.status}.`);
      // With nothing to fit, the feasible point nearest to zero is an exact answer.
      const least = normInf(target) === 0 ? Infinity : dust;
      const rough = clipped(
        reply.x.map((value) => (Math.abs(value) < least ? 0 : value)),
        levelled,
      );
      const tidy = target === given.b ? rough : polished(levelled, rough);
      const trial = trialOf(
        given,
        1,
        tidy.map((value, j) => value / at(perUnit, j)),
      );
      const { x, objective } = trial;
      const residuals = declaration.check(trial);
      if (excludesZero) residuals.rounding = { value: blurOf(given, x), tolerance: objectiveTolerance(objective) };
      if (passes(residuals) && passes(declaration.check(trialOf(levelled, unitOfB, tidy)))) {
        return { status: "optimal", x, objective, residuals };
      }
      return unsolved("The solver's point fails the optimality check.", { x, objective, residuals });
    },
  };
}

function template(declaration: Declaration): Template {
  return { fields: ["A", "b", ...declaration.fields], pose: (instance) => pose(declaration, instance) };
}

export const nnls = template({
  name: "nnls",
  fields: [],
  read: (_, n) => ({ lower: filled(n, 0) }),
  parameters: () => ({}),
  check: ({ x, g, slope, height }) => ({
    feasibility: { value: mostPositive(scaled(x, -1)), tolerance: 1e-8 * Math.max(1, normInf(x)) },
    stationarity: { value: mostPositive(scaled(g, -1)), tolerance: slope },
    complementarity: { value: Math.abs(dot(x, g)), tolerance: height },
  }),
});

export const boundedLeastSquares = template({
  name: "bounded_least_squares",
  fields: ["lower", "upper"],
  read: ({ lower, upper }, n) => ({
    ...(lower && { lower: vectorOf("lower", lower, n).map((bound) => bound ?? -Infinity) }),
    ...(upper && { upper: vectorOf("upper", upper, n).map((bound) => bound ?? Infinity) }),
  }),
  parameters: ({ lower, upper }) => ({
    lower: lower.map((bound) => Math.max(bound, -noBound)),
    upper: upper.map((bound) => Math.min(bound, noBound)),
  }),
  // Each slope is about zero, or else presses its unknown against a bound that is about reached.
  check({ x, g, lower, upper, slope, height }) {
    const gains = g.map((value, j) => (value === 0 ? 0 : value * (at(x, j) - at(value > 0 ? lower : upper, j))));
    const isPressed = g.map((value, j) => at(gains, j) / height < Math.abs(value) / slope);
    return {
      stationarity: { value: normInf(g.filter((_, j) => !isPressed[j])), tolerance: slope },
      complementarity: { value: gains.reduce((sum, gain, j) => sum + (isPressed[j] ? gain : 0), 0), tolerance: height },
    };
  },
});

export const lasso = template({
  name: "lasso",
  fields: ["lambda"],
  read({ lambda }, n) {
    if (lambda === undefined) throw invalid("lambda is required.");
    return { weights: filled(n, lambda) };
  },
  parameters: ({ weights }) => ({ weights }),
  // -g is a subgradient of the penalty at x.
  check: ({ x, g, weights, slope, height }) => ({
    stationarity: { value: mostPositive(plus(g.map(Math.abs), weights, -1)), tolerance: slope },
    complementarity: { value: Math.abs(dot(x, g) + dot(weights, x.map(Math.abs))), tolerance: height },
  }),
});
