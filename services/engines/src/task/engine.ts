import { graphOf, type TaskSpec } from "@runassay/core";
import type { Engine } from "../job.ts";
import { plainLabel, textQuality } from "./answers/extractors.ts";
import { conclude, type Work } from "./conclusion.ts";
import { decompose, decomposerId } from "./decompose.ts";
import { runEnsemble } from "./ensemble.ts";
import { verdictOf } from "./evidence.ts";
import { Memory } from "./learning/memory.ts";
import { recordOutcome, type Reliability } from "./learning/reliability.ts";
import type { Observation } from "./learning/router.ts";
import { runPatches } from "./patches.ts";
import { isGraphTopology, routeTask, teachRouter } from "./routing.ts";
import { runSubtasks } from "./subtasks.ts";
import { modeFor } from "./synthesis.ts";
import { Task } from "./task.ts";
import type { Candidate } from "./vote.ts";

interface Worked extends Work {
  /** The ballots of a vote, and where their lesson belongs. */
  vote?: { candidates: Candidate[]; memory: Memory<Reliability> };
  passRate?: number;
}

async function work(task: Task): Promise<Worked> {
  const { spec, job } = task;
  const subtasks = (spec.decompose ? await decompose(task) : spec.subtasks) ?? [{ id: "task", prompt: task.question }];
  const graph = graphOf({ subtasks, dependencies: spec.dependencies });
  const route = await routeTask(task, graph);
  const { topology } = route;
  const synthesis = modeFor(spec, route.orchestrationValue.calls + task.nodes.size);
  const { mode } = synthesis;
  const dependsOn = spec.decompose ? [decomposerId] : [];
  const isGraph = subtasks.length > 1 && isGraphTopology(topology);
  const seats = isGraph || !isGraphTopology(topology) ? task.seats : task.seats.slice(0, 1);

  const assembled = isGraph ? await runSubtasks(task, { graph, topology, mode, dependsOn }) : undefined;
  const how = {
    synthesis,
    route: { ...route, topology: assembled?.topology ?? topology, reroutes: assembled?.reroutes ?? 0 },
  };
  // Notes with a gap are no ground for a patch, and are no patch themselves.
  if (assembled?.partial && spec.verify) return { ...how, output: { text: null, nodes: [] }, partial: true };
  if (assembled && !spec.verify) return { ...how, output: assembled, partial: assembled.partial };
  if (spec.verify) {
    const output = await runPatches(task, spec.verify, { seats, notes: assembled ?? { text: null, nodes: dependsOn } });
    return { ...how, output, passRate: output.passRate };
  }
  // A debate's votes are not independent, so they have a record of their own.
  const record = [spec.outputExtractor, topology === "multi_turn_debate" ? "debate" : "vote", spec.domain ?? ""];
  const memory = new Memory<Reliability>(job, `reliability/v1/${record.join("/")}`, () => []);
  const reliability = task.extractor ? await memory.recall() : [];
  const output = await runEnsemble(task, { topology, seats, mode, reliability, dependsOn });
  return { ...how, output, vote: { candidates: output.candidates, memory } };
}

/** How good the outcome was, and who says so. Only a check or a label can reward a route. */
function outcomeOf(task: Task, { output, partial, passRate = 0 }: Worked): Pick<Observation, "quality" | "source"> {
  const { spec, extractor, settings } = task;
  const verdict = spec.verify && verdictOf(task.checks);
  if (verdict === "PASSED") return { source: "verification", quality: 1 };
  if (verdict === "FAILED") return { source: "verification", quality: settings.ROUTER_PASS_RATE_CREDIT ? passRate : 0 };
  const label = spec.expectedAnswer ?? spec.goldLabel;
  // A provider's outage says nothing of the route, and without an answer there is nothing to judge.
  if (label === undefined || partial || (extractor && output.answer === undefined)) {
    return {
      source: typeof output.consistency === "number" ? "self_consistency" : "unrecorded",
      quality: output.consistency ?? 0,
    };
  }
  const quality = extractor
    ? Number(output.answer === plainLabel(label, extractor))
    : textQuality(output.text ?? "", label);
  return { source: spec.expectedAnswer === undefined ? "gold_label" : "verification", quality };
}

async function learn(task: Task, worked: Worked): Promise<void> {
  const { spec, extractor } = task;
  await teachRouter(task, worked.route, outcomeOf(task, worked));
  const label = spec.expectedAnswer ?? spec.goldLabel;
  if (label === undefined || !extractor || !worked.vote) return;
  // A member that could not be reached was neither right nor wrong.
  const ballots = worked.vote.candidates.filter(({ reply }) => reply.status !== "failed");
  if (ballots.length === 0) return;
  await worked.vote.memory.learn((reliability) => recordOutcome(reliability, ballots, plainLabel(label, extractor)));
}

export const runTask: Engine<TaskSpec> = async (spec, job) => {
  const task = new Task(spec, job);
  const worked = await work(task);
  // A label is first read here, when the answer is fixed.
  await learn(task, worked);
  return conclude(task, worked);
};
