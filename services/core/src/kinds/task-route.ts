import * as z from "zod";
import { RunassayError } from "../errors.ts";
import { layersOf } from "../layers.ts";
import { costUsd, type Price } from "./model-calls.ts";

export const graphTopologies = ["parallel", "sequential", "hierarchical", "hybrid"] as const;
export type GraphTopology = (typeof graphTopologies)[number];

export const Topology = z.enum([...graphTopologies, "multi_model_ensemble", "multi_turn_debate"]);
export type Topology = z.output<typeof Topology>;

export const SubtaskId = z
  .string()
  .min(1)
  .max(64)
  .regex(/^[^/\r\n]*$/, "must hold no slash or line break");

const couplings = { none: 0, weak: 0.3, strong: 0.7, critical: 1 };

export const Dependency = z.strictObject({
  from: SubtaskId,
  to: SubtaskId,
  coupling: z
    .union([z.number().min(0).max(1), z.enum(["none", "weak", "strong", "critical"])], {
      error: "must be a number from 0 to 1, or none, weak, strong or critical",
    })
    .optional()
    .describe("0 to 1, or none, weak, strong (the default) or critical."),
});

export const Thresholds = z
  .strictObject({
    coupling: z.number().min(0).max(1).optional().describe("Above it, a graph is tightly coupled. By default, 0.6."),
    nodes: z.int().min(1).optional().describe("Above it, a tightly coupled graph gets a lead. By default, 5."),
    widthRatio: z.number().min(0).max(1).optional().describe("Above it, a loose graph is parallel. By default, 0.5."),
  })
  .describe("Where the routing rules change their answer.");
export type Thresholds = z.output<typeof Thresholds>;

interface GraphInput<Subtask> {
  subtasks: readonly Subtask[];
  dependencies?: readonly z.output<typeof Dependency>[] | undefined;
}
type SubtaskInput = { id: string; dependsOn?: readonly string[] | undefined; estimatedTokens?: number | undefined };

export const Measures = z.strictObject({
  nodes: z.int(),
  edges: z.int(),
  width: z.int().describe("The largest layer."),
  coupling: z.number().describe("The mean over the edges."),
  depth: z.number().describe("The costliest path, in estimated tokens."),
  tokens: z.number().describe("The estimated tokens of all subtasks."),
});
export type Measures = z.output<typeof Measures>;

export interface TaskGraph<Subtask> {
  /** Each subtask's `dependsOn` takes in `dependencies` too. */
  layers: { id: string; dependsOn: string[]; subtask: Subtask }[][];
  measures: Measures;
}

/** So that a sum's floating-point error cannot carry 0.6 over the line. */
export const roundCoupling = (coupling: number): number => Math.round(coupling * 1e9) / 1e9;

/** Lays subtasks out in layers and measures them, in O(nodes + edges). A faulty graph is INVALID_INPUT. */
export function graphOf<Subtask extends SubtaskInput>(input: GraphInput<Subtask>): TaskGraph<Subtask> {
  const nodes = input.subtasks.map((subtask) => ({
    id: subtask.id,
    dependsOn: [...(subtask.dependsOn ?? [])],
    subtask,
  }));
  const byId = new Map(nodes.map((node) => [node.id, node]));
  let edges = nodes.reduce((sum, { dependsOn }) => sum + dependsOn.length, 0);
  let couplingSum = couplings.strong * edges;
  for (const { from, to, coupling = "strong" } of input.dependencies ?? []) {
    const node = byId.get(to);
    if (!node) throw new RunassayError("INVALID_INPUT", `a dependency leads to "${to}", which is no subtask's id`);
    node.dependsOn.push(from);
    edges++;
    couplingSum += typeof coupling === "number" ? coupling : couplings[coupling];
  }
  const layers = layersOf(nodes);
  const depths = new Map<string, number>();
  const measures = { nodes: nodes.length, edges, width: 0, coupling: 0, depth: 0, tokens: 0 };
  for (const layer of layers) {
    measures.width = Math.max(measures.width, layer.length);
    for (const { id, dependsOn, subtask } of layer) {
      const { estimatedTokens = 1 } = subtask;
      const depth = dependsOn.reduce((most, before) => Math.max(most, depths.get(before) ?? 0), 0) + estimatedTokens;
      depths.set(id, depth);
      measures.depth = Math.max(measures.depth, depth);
      measures.tokens += estimatedTokens;
    }
  }
  return { layers, measures: { ...measures, coupling: edges === 0 ? 0 : roundCoupling(couplingSum / edges) } };
}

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
