import type { Instance, Result, SolverShape } from "@runassay/core";
import { Failure } from "../math/failure.ts";
import type { Vector } from "../math/vectors.ts";
import type { Matrix } from "./algebra.ts";

/** What a solver says. `status` is Clarabel's, and `duals` ends with the constraints' multipliers. */
export interface Reply {
  status: string;
  iterations: number;
  x: Vector | null;
  duals: Vector | null;
}

/** Each parameter of a template's CVXPY problem, with matrices by column. */
export type Parameters = Record<string, Vector>;

/** Each condition's violation, and the most that is allowed. */
export type Residuals = Record<string, { value: number; tolerance: number }>;

/** What a reply shows, as checked against the caller's own numbers. */
export interface Answer extends Result {
  status: "optimal" | "infeasible" | "unbounded" | "unsolved";
  x: Vector | null;
  objective: number | null;
}

/** One instance, ready for its solver. */
export interface Problem {
  shape: SolverShape;
  parameters: Parameters;
  /** How far apart two optimal objectives may be. */
  objectiveTolerance(objective: number): number;
  /** `solve` is for a further question to the same solver. */
  judge(reply: Reply, solve: (parameters: Parameters) => Promise<Reply>): Answer | Promise<Answer>;
}

export interface Template {
  /** The fields that an instance may have. */
  fields: Exclude<keyof Instance, "id">[];
  pose(instance: Instance): Problem;
}

export const passes = (residuals: Residuals): boolean =>
  Object.values(residuals).every(({ value, tolerance }) => value <= tolerance && Number.isFinite(tolerance));

export const unsolved = (reason: string, more: Result = {}): Answer => ({
  status: "unsolved",
  reason,
  x: null,
  objective: null,
  ...more,
});

export const invalid = (message: string): Failure => new Failure("INVALID_INPUT", message);

export function vectorOf<Entry>(name: string, given: Entry[] | undefined, length?: number): Entry[] {
  if (length === undefined ? !given?.length : given === undefined && length > 0) throw invalid(`${name} is required.`);
  if (given && length !== undefined && given.length !== length) {
    throw invalid(`${name} has ${given.length} entries, and needs ${length}.`);
  }
  return given ?? [];
}

export function matrixOf(name: string, given: Matrix | undefined, columns: number): Matrix {
  return (given ?? []).map((row, index) => vectorOf(`Row ${index} of ${name}`, row, columns));
}
