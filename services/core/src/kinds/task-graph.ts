import * as z from "zod";
import { RunassayError } from "../errors.ts";
import { layersOf } from "../layers.ts";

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
