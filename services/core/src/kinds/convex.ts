import * as z from "zod";
import { limits } from "../limits.ts";
import { defineKind } from "./kind.ts";
import { batchOf, MathId, mathKind } from "./math.ts";

const Template = z
  .enum(["nnls", "bounded_least_squares", "lasso", "qp", "lp"])
  .describe(
    "nnls: min ‖Ax−b‖², x ≥ 0. bounded_least_squares: lower ≤ x ≤ upper. lasso: min ‖Ax−b‖² + lambda·‖x‖₁. " +
      "qp: min ½xᵀPx + qᵀx, Gx ≤ h, Ax = b. lp: min cᵀx, Gx ≤ h, Ax = b. By default nnls, or the solver's.",
  );
export type TemplateName = z.output<typeof Template>;

const Size = z.int().min(0).max(limits.matrixSize);
const sizes = {
  m: Size.describe("The rows of A; in a qp or lp, those of G."),
  n: Size.min(1).describe("The unknowns."),
  p: Size.optional().describe("In a qp or lp, the rows of A."),
};

export const SolverRequest = z.strictObject({ template: Template.optional(), ...sizes });

/** All that a solver's code depends on. */
export const SolverShape = z.strictObject({ template: Template, ...sizes, p: Size });
export type SolverShape = z.output<typeof SolverShape>;

const Vector = z.array(z.number()).max(limits.matrixSize).optional();
const Matrix = z.array(Vector.unwrap()).max(limits.matrixSize).optional().describe("By rows.");
const Bounds = z.array(z.number().nullable()).max(limits.matrixSize).optional().describe("null is no bound.");

const Instance = z.strictObject({
  id: MathId,
  A: Matrix,
  b: Vector,
  lower: Bounds,
  upper: Bounds,
  lambda: z.number().min(0).optional(),
  P: Matrix,
  q: Vector,
  c: Vector,
  G: Matrix,
  h: Vector,
});
export type Instance = z.output<typeof Instance>;

export const InstanceBatch = z.strictObject({
  template: Template.optional(),
  solverId: z.string().min(1).max(128).optional().describe("By default each item's shape picks one, built if need be."),
  items: batchOf(Instance),
});

const ConvexSpec = z.discriminatedUnion("operation", [
  z.strictObject({ operation: z.literal("build"), ...SolverRequest.shape }),
  z.strictObject({ operation: z.literal("solve"), ...InstanceBatch.shape }),
  z.strictObject({ operation: z.literal("compare"), ...InstanceBatch.shape }),
]);

export const convex = defineKind({
  ...mathKind,
  spec: ConvexSpec.describe("Generate a solver for a small convex problem, and solve and check instances of it."),
  pool: () => "convex",
  // A run that waits for a build uses no core.
  concurrency: 4,
});

/** Generates and compiles one solver, in a pod of its own. */
export const compile = defineKind({ ...mathKind, spec: SolverShape, pool: () => "convex-build", singleUse: true });
