import * as z from "zod";
import { costUsd, type Price } from "./model-calls.ts";
import { Measures, type TaskGraph } from "./task-graph.ts";

export const graphTopologies = ["parallel", "sequential", "hierarchical", "hybrid"] as const;
export type GraphTopology = (typeof graphTopologies)[number];

export const Topology = z.enum([...graphTopologies, "multi_model_ensemble", "multi_turn_debate"]);
export type Topology = z.output<typeof Topology>;

export const Thresholds = z
  .strictObject({
    coupling: z.number().min(0).max(1).optional().describe("Above it, a graph is tightly coupled. By default, 0.6."),
    nodes: z.int().min(1).optional().describe("Above it, a tightly coupled graph gets a lead. By default, 5."),
    widthRatio: z.number().min(0).max(1).optional().describe("Above it, a loose graph is parallel. By default, 0.5."),
  })
  .describe("Where the routing rules change their answer.");
export type Thresholds = z.output<typeof Thresholds>;

export interface Choice<Name extends Topology = Topology> {
  topology: Name;
  reason: string;
}

/** The routing rules of arXiv 2602.16873. The first that matches wins. */
export function ruleFor(measures: Measures, thresholds: Thresholds = {}): Choice<GraphTopology> {
  const { nodes, edges, width, coupling } = measures;
  const limit = { coupling: 0.6, nodes: 5, widthRatio: 0.5, ...thresholds };
  const isTight = coupling > limit.coupling;
  const coupled = `coupling is ${coupling.toFixed(2)}`;
  if (edges === 0) return { topology: "parallel", reason: "No subtask depends on another." };
  if (width === 1) return { topology: "sequential", reason: "The subtasks form one chain." };
  if (isTight && nodes > limit.nodes) {
    return { topology: "hierarchical", reason: `There are ${nodes} subtasks, and their ${coupled}.` };
  }
  const topology = width / nodes > limit.widthRatio && !isTight ? "parallel" : "hybrid";
  return { topology, reason: `${width} of ${nodes} subtasks can run at once, and their ${coupled}.` };
}

/** As the rules, but that a single node can go to an ensemble. */
export function chooseTopology(
  measures: Measures,
  options: { seats: number; preferEnsembleSingleton?: boolean | null | undefined; thresholds?: Thresholds | undefined },
): Choice {
  if (measures.nodes === 1 && (options.preferEnsembleSingleton ?? options.seats > 1)) {
    return { topology: "multi_model_ensemble", reason: "There is one task, and every member attempts it." };
  }
  return ruleFor(measures, options.thresholds);
}

export const OrchestrationValue = z
  .strictObject({
    spend: z.enum([
      "no_extra_spend",
      "structural_spend",
      "replication_supported",
      "replication_unproven",
      "replication_rejected",
    ]),
    advice: z.enum(["proceed", "measure_first", "downshift"]),
    calls: z.int(),
    sequentialCalls: z.int(),
    extraTokens: z.number(),
    extraCostUsd: z.number().nullable().describe("At the price of output. Null for a model without a price."),
  })
  .describe("The route's price against running the subtasks in turn, before synthesis. It never changes the route.");

export interface Pricing {
  seats: number;
  price?: Price | undefined;
  measuredQualityGain?: number | undefined;
  minQualityGain?: number | undefined;
}

export function orchestrationValue(
  topology: Topology,
  { nodes, tokens }: Measures,
  { seats, price, measuredQualityGain, minQualityGain = 0 }: Pricing,
): z.output<typeof OrchestrationValue> {
  const copies = topology === "multi_turn_debate" ? 2 * seats : topology === "multi_model_ensemble" ? seats : 1;
  // A lead makes two calls, to assign and to reconcile, each taken to be of a subtask's size.
  const calls = copies * nodes + (topology === "hierarchical" ? 2 : 0);
  const extraTokens = Math.round(((calls - nodes) * tokens) / nodes);
  const extraCostUsd = costUsd(price, { inputTokens: 0, outputTokens: extraTokens });
  const figures = { calls, sequentialCalls: nodes, extraTokens, extraCostUsd };
  if (copies === 1)
    return { spend: calls > nodes ? "structural_spend" : "no_extra_spend", advice: "proceed", ...figures };
  if (measuredQualityGain === undefined) return { spend: "replication_unproven", advice: "measure_first", ...figures };
  return measuredQualityGain < minQualityGain
    ? { spend: "replication_rejected", advice: "downshift", ...figures }
    : { spend: "replication_supported", advice: "proceed", ...figures };
}

export const TaskRoute = z.strictObject({
  topology: Topology,
  reason: z.string(),
  stages: z.array(z.array(z.string())).describe("Subtask ids by layer."),
  measures: Measures,
  orchestrationValue: OrchestrationValue,
});
export type TaskRoute = z.output<typeof TaskRoute>;

export function routeOf({ layers, measures }: TaskGraph<unknown>, choice: Choice, pricing: Pricing): TaskRoute {
  return {
    topology: choice.topology,
    reason: choice.reason,
    stages: layers.map((layer) => layer.map(({ id }) => id)),
    measures,
    orchestrationValue: orchestrationValue(choice.topology, measures, pricing),
  };
}
