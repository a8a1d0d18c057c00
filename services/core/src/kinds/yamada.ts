import * as z from "zod";
import { limits } from "../limits.ts";
import { defineKind } from "./kind.ts";
import { batchOf, MathId, mathKind } from "./math.ts";

const Triple = z.array(z.number()).length(3);

const Edge = z.strictObject({
  id: MathId,
  source: MathId,
  target: MathId,
  points: z
    .array(Triple)
    .min(2)
    .max(limits.graphSegments + 1)
    .describe("The whole polyline, from the source's position to the target's."),
});

const Graph = z.strictObject({
  nodes: z.array(z.strictObject({ id: MathId, position: Triple.describe("[x, y, z]") })).max(limits.graphNodes),
  edges: z.array(Edge).max(limits.graphEdges).describe("Loops and parallel edges are allowed."),
});
export type Graph = z.output<typeof Graph>;

const direction = Triple.refine((vector) => vector.some((part) => part !== 0), "must not be zero")
  .optional()
  .describe("Points at the viewer. By default a generic one is chosen, and recorded.");

export const GraphView = z.strictObject({ graph: Graph.describe("A knot is one node with one loop."), direction });
export type GraphView = z.output<typeof GraphView>;

export const GraphBatch = z.strictObject({ items: batchOf(z.strictObject({ id: MathId, ...Graph.shape, direction })) });

export const GraphPair = z.strictObject({ left: GraphView, right: GraphView });

const YamadaSpec = z.discriminatedUnion("operation", [
  z.strictObject({ operation: z.literal("project"), ...GraphView.shape }),
  z.strictObject({ operation: z.literal("polynomial"), ...GraphBatch.shape }),
  z.strictObject({ operation: z.literal("compare"), ...GraphPair.shape }),
]);

export const yamada = defineKind({
  ...mathKind,
  spec: YamadaSpec.describe("Project a graph in 3-space, and compute or compare its Yamada polynomial."),
  pool: () => "yamada",
});
