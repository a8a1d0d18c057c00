import type { Result, SolverShape, SpecOf } from "@runassay/core";
import type { Conclusion, Engine, Job } from "../job.ts";
import { type Graded, runBatch } from "../math/batch.ts";
import { Budget } from "../math/budget.ts";
import { Failure } from "../math/failure.ts";
import { ahead, Lanes } from "../math/lanes.ts";
import { at } from "../math/numbers.ts";
import { Python } from "../math/python.ts";
import { plus } from "../math/vectors.ts";
import { normInf } from "./algebra.ts";
import { logName } from "./compile.ts";
import { type Answer, invalid, type Parameters, type Problem, type Reply } from "./problem.ts";
import { type Solver, Solvers } from "./solvers.ts";
import { checkShape, describeShape, pose } from "./templates.ts";

type Solving = Exclude<SpecOf<"convex">, { operation: "build" }>;

interface Context {
  job: Job;
  budget: Budget;
  python: Python;
  solvers: Solvers;
}

/** As `driver.rs` reads it. Writing the numbers in decimal would take longer than checking the answer. */
const lineOf = (parameters: Parameters): string =>
  Object.entries(parameters)
    .map(([name, values]) => `${name} ${Buffer.from(new Float64Array(values).buffer).toString("hex")}`)
    .join(";");

async function build({ job, solvers }: Context, shape: SolverShape): Promise<Graded> {
  const { solver, cacheHit } = await solvers.obtain(checkShape(shape));
  const { solverId, identity, binary, log, buildRunId } = solver;
  await job.artifact(logName, "text/plain", job.read(log));
  const binarySha256 = binary.slice("sha256:".length);
  return { grade: "build_record", result: { solverId, cacheHit, binarySha256, identity, buildRunId, log: logName } };
}

async function judged(
  problem: Problem,
  reply: Reply,
  solve: (parameters: Parameters) => Promise<Reply>,
): Promise<Answer> {
  return { ...(await problem.judge(reply, solve)), solverStatus: reply.status, iterations: reply.iterations };
}

/** Optima need not be unique, so the difference in x is reported and never judged. */
async function crossCheck(python: Python, problem: Problem, ours: Answer): Promise<Result> {
  const solve = (parameters: Parameters): Promise<Reply> => python.call({ shape: problem.shape, parameters });
  let baseline: Answer;
  try {
    baseline = await judged(problem, await solve(problem.parameters), solve);
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== "UPSTREAM_ERROR") throw error;
    return { agrees: false, baseline: { status: "unsolved", reason: error.message } };
  }
  if (ours.status !== "optimal" || baseline.status !== "optimal") {
    // CVXPY gives no ray, so that its "unbounded" cannot be checked.
    const unbounded = ours.status === "unbounded" && baseline.solverStatus === "DualInfeasible";
    return { agrees: unbounded || (ours.status === "infeasible" && baseline.status === "infeasible"), baseline };
  }
  const objective = Math.abs((ours.objective ?? NaN) - (baseline.objective ?? NaN));
  const differences = { objective, x: normInf(plus(ours.x ?? [], baseline.x ?? [], -1)) };
  return { agrees: objective <= problem.objectiveTolerance(ours.objective ?? 0), differences, baseline };
}

async function solveAll({ job, budget, python, solvers }: Context, spec: Solving): Promise<Conclusion> {
  const named = spec.solverId === undefined ? undefined : await solvers.find(spec.solverId);
  const template = spec.template ?? named?.identity.template ?? "nnls";
  const problems = await budget.map(spec.items, (item) => {
    try {
      return pose(template, item);
    } catch (error) {
      if (error instanceof Failure) return error;
      throw error;
    }
  });
  const shapes = problems.map((problem) => (problem instanceof Failure ? "" : describeShape(problem.shape)));
  const used: Record<string, Pick<Solver, "identity" | "binary" | "buildRunId">> = {};
  const groups = new Map<string, ReturnType<typeof startGroup>>();
  using inUse = new DisposableStack();

  /** Sends every unfinished instance of one shape to its solver, which so works while the replies are checked. */
  async function startGroup(
    shape: SolverShape,
  ): Promise<{ solverId: string; lanes: Lanes; replies: (Promise<Reply> | undefined)[] }> {
    const wanted = describeShape(shape);
    if (named && describeShape(named.identity) !== wanted) {
      throw invalid(`The item is ${wanted}, but the solver is for ${describeShape(named.identity)}.`);
    }
    const solver = named ?? (await solvers.obtain(shape)).solver;
    const { solverId, identity, binary, buildRunId } = solver;
    used[solverId] = { identity, binary, buildRunId };
    const count = shapes.filter((each) => each === wanted).length;
    const lanes = inUse.use(new Lanes(solvers.program(solver), budget, count));
    const replies = await budget.map(problems, (problem, position) => {
      if (problem instanceof Failure || shapes[position] !== wanted || job.finishedItems.has(position))
        return undefined;
      return ahead(lanes.ask<Reply>(lineOf(problem.parameters)));
    });
    return { solverId, lanes, replies };
  }

  async function compute(_: unknown, position: number): Promise<Graded> {
    if (spec.solverId !== undefined && !named) {
      throw new Failure(
        "SOLVER_NOT_FOUND",
        `There is no solver ${spec.solverId}. Build it again, or leave solverId out.`,
      );
    }
    const problem = at(problems, position);
    if (problem instanceof Failure) throw problem;
    const shape = at(shapes, position);
    const group = groups.get(shape) ?? startGroup(problem.shape);
    groups.set(shape, group);
    const { solverId, lanes, replies } = await group;
    const solve = (parameters: Parameters): Promise<Reply> => lanes.ask(lineOf(parameters));
    const answer = await judged(problem, await (replies[position] ?? solve(problem.parameters)), solve);
    const comparison = spec.operation === "compare" && (await crossCheck(python, problem, answer));
    const grade = answer.status === "optimal" ? "numerical_solution" : "unknown";
    return { grade, result: { ...answer, ...comparison, solverId } };
  }

  return await runBatch(job, budget, { entries: spec.items, compute, conditions: () => ({ solvers: used }) });
}

export const convex: Engine<SpecOf<"convex">> = async (spec, job) => {
  const budget = new Budget(job);
  using python = new Python("convex", job, budget);
  const context = { job, budget, python, solvers: new Solvers(job, budget, python) };
  if (spec.operation !== "build") return await solveAll(context, spec);
  const shape = { template: spec.template ?? "nnls", m: spec.m, n: spec.n, p: spec.p ?? 0 };
  return await runBatch(job, budget, { entries: [{ id: "build" }], compute: () => build(context, shape) });
};
