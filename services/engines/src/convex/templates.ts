import type { Instance, SolverShape, TemplateName } from "@runassay/core";
import { boundedLeastSquares, lasso, nnls } from "./least-squares.ts";
import { invalid, type Problem, type Template } from "./problem.ts";
import { lp, qp } from "./programs.ts";

/** Each has its CVXPY problem, under the same name, in `assets/math/convex_glue.py`. */
const templates: Record<TemplateName, Template> = { nnls, bounded_least_squares: boundedLeastSquares, lasso, qp, lp };

const hasEqualities = (name: TemplateName): boolean => templates[name].fields.includes("G");

export function describeShape({ template, m, n, p }: SolverShape): string {
  return `${template} with m = ${m}, n = ${n}${hasEqualities(template) ? `, p = ${p}` : ""}`;
}

export function checkShape(shape: SolverShape): SolverShape {
  if (!hasEqualities(shape.template) && (shape.m === 0 || shape.p > 0)) {
    throw invalid(`The template ${shape.template} needs m of at least 1, and has no p.`);
  }
  return shape;
}

export function pose(name: TemplateName, instance: Instance): Problem {
  const known: string[] = templates[name].fields;
  const stray = Object.keys(instance).find((field) => field !== "id" && !known.includes(field));
  if (stray) throw invalid(`The template ${name} has no ${stray}. Its fields are ${known.join(", ")}.`);
  const problem = templates[name].pose(instance);
  if (!Object.values(problem.parameters).every((values) => values.every(Number.isFinite))) {
    throw invalid("The numbers span too many orders of magnitude for binary64. Rescale them.");
  }
  return problem;
}
