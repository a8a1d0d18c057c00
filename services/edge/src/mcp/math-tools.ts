import {
  GraphBatch,
  GraphPair,
  GraphView,
  InstanceBatch,
  PolynomialBatch,
  Run,
  type RunSpecInput,
  SeriesRequest,
  SolverRequest,
  WitnessRequest,
} from "@runassay/core";
import type * as z from "zod";
import { defineTool, submitAndAwait, type Tool } from "./tool.ts";

/** A tool's arguments are its operation's fields in a Run's spec. */
function mathTool<Input extends z.ZodObject>(
  tool: Pick<Tool<Input>, "name" | "title" | "description" | "input" | "kind">,
  specOf: (args: z.output<Input>) => RunSpecInput,
): Tool {
  return defineTool({
    ...tool,
    description: `${tool.description} If the phase is still Queued or Running, call get_run with waitSeconds.`,
    readOnly: false,
    output: Run,
    call: (args, call) => submitAndAwait(call, specOf(args)),
  });
}

export const mathTools = [
  mathTool(
    {
      name: "atlas_coefficients",
      kind: "atlas",
      title: "Coefficients of a class",
      description: "Gives the exact Taylor coefficients of a Ma–Minda generator φ, or of its extremal function f_phi.",
      input: SeriesRequest,
    },
    (args) => ({ atlas: { operation: "coefficients", ...args } }),
  ),
  mathTool(
    {
      name: "atlas_verify_batch",
      kind: "atlas",
      title: "Decide starlikeness or convexity",
      description:
        "Decides exactly whether each real polynomial is starlike or convex on the unit disc. A no comes with a rational witness.",
      input: PolynomialBatch,
    },
    (args) => ({ atlas: { operation: "verify_batch", ...args } }),
  ),
  mathTool(
    {
      name: "atlas_verify_witness",
      kind: "atlas",
      title: "Check a counterexample",
      description:
        "Evaluates the starlike or convex criterion exactly at one point. A value ≤ 0 disproves the property; a positive one proves nothing.",
      input: WitnessRequest,
    },
    (args) => ({ atlas: { operation: "verify_witness", ...args } }),
  ),
  mathTool(
    {
      name: "cvx_build_solver",
      kind: "convex",
      title: "Build a solver",
      description:
        "Generates and compiles a Rust solver for one template and shape, or finds it built, and gives its solverId.",
      input: SolverRequest,
    },
    (args) => ({ convex: { operation: "build", ...args } }),
  ),
  mathTool(
    {
      name: "cvx_solve_batch",
      kind: "convex",
      title: "Solve convex problems",
      description:
        "Solves small dense least-squares problems, QPs or LPs, and checks each answer's optimality. A status is optimal, infeasible, unbounded or unsolved.",
      input: InstanceBatch,
    },
    (args) => ({ convex: { operation: "solve", ...args } }),
  ),
  mathTool(
    {
      name: "cvx_compare_baseline",
      kind: "convex",
      title: "Cross-check with CVXPY",
      description: "As cvx_solve_batch, and also solves each item with CVXPY and says whether the two agree.",
      input: InstanceBatch,
    },
    (args) => ({ convex: { operation: "compare", ...args } }),
  ),
  mathTool(
    {
      name: "graph_project",
      kind: "yamada",
      title: "Project a spatial graph",
      description: "Projects a polyline graph in 3-space exactly, and gives its crossings, PD code and an SVG diagram.",
      input: GraphView,
    },
    (args) => ({ yamada: { operation: "project", ...args } }),
  ),
  mathTool(
    {
      name: "graph_yamada",
      kind: "yamada",
      title: "Yamada polynomials",
      description:
        "Computes each spatial graph's exact Yamada polynomial. The normalized one is an invariant only if no degree exceeds 3.",
      input: GraphBatch,
    },
    (args) => ({ yamada: { operation: "polynomial", ...args } }),
  ),
  mathTool(
    {
      name: "graph_compare",
      kind: "yamada",
      title: "Compare spatial graphs",
      description:
        "Compares two graphs' Yamada polynomials. It can show that they are not equivalent; equal polynomials prove nothing.",
      input: GraphPair,
    },
    (args) => ({ yamada: { operation: "compare", ...args } }),
  ),
];
