import {
  chooseTopology,
  graphTopologies,
  routeOf,
  ruleFor,
  type Choice,
  type GraphTopology,
  type Subtask,
  type TaskGraph,
  type TaskResult,
  type TaskRoute,
  type Topology,
} from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import { Memory } from "./learning/memory.ts";
import { blankRouter, featuresOf, observe, route, type Observation, type RouterState } from "./learning/router.ts";
import type { Task } from "./task.ts";

export type Route = TaskRoute & Pick<TaskResult["route"], "source">;
type Decision = Choice & Pick<Route, "source">;

const routerMemory = ({ job, spec }: Task): Memory<RouterState> =>
  new Memory(job, `router/v1/${spec.domain ?? ""}`, blankRouter);

export function isGraphTopology(topology: Topology): topology is GraphTopology {
  return graphTopologies.some((each) => each === topology);
}

async function decide(task: Task, { measures }: TaskGraph<Subtask>): Promise<Decision> {
  const { spec, job, seats, settings } = task;
  if (spec.topology) return { topology: spec.topology, reason: "The spec asks for it.", source: "caller" };
  if (measures.nodes === 1) return { ...chooseTopology(measures, { ...spec, seats: seats.length }), source: "rules" };
  // The router may have learned since the first attempt, and another route would pay for other calls.
  const earlier = job.attempt > 1 ? (await job.checkpoints.get("route")).value : undefined;
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- stored just below
  if (earlier) return earlier as Decision;
  const draw = Number.parseInt(sha256Hex(job.runId).slice(0, 8), 16) / 2 ** 32;
  const asked = { features: featuresOf(measures), byRules: ruleFor(measures, spec.thresholds), draw };
  const decision = route(await routerMemory(task).recall(), asked, settings);
  await job.checkpoints.put("route", decision);
  return decision;
}

export async function routeTask(task: Task, graph: TaskGraph<Subtask>): Promise<Route> {
  const decision = await decide(task, graph);
  const pricing = { seats: task.seats.length, price: task.seats[0].member.price };
  return { ...routeOf(graph, decision, pricing), source: decision.source };
}

export async function teachRouter(
  task: Task,
  { measures, topology }: Route,
  outcome: Pick<Observation, "quality" | "source">,
): Promise<void> {
  if (measures.nodes === 1 || !isGraphTopology(topology)) return;
  const observation = { features: featuresOf(measures), topology, ...outcome };
  await routerMemory(task).learn((state) => observe(state, observation, task.settings));
}
