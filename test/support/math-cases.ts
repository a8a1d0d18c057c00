import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { GraphView } from "@runassay/core";
import { mathLimitsFrom } from "@runassay/engines/math/budget";
import { diagramOf } from "@runassay/engines/yamada/diagram";
import { normalized, tableOf } from "@runassay/engines/yamada/polynomial";
import { yamadaOf } from "@runassay/engines/yamada/sweep";
import { view } from "@runassay/engines/yamada/view";

const fixtures = join(import.meta.dirname, "../fixtures/math");
const read = (folder: string, name: string): any[] => JSON.parse(readFileSync(join(folder, name), "utf8"));

export const atlasCases = (folder = fixtures) => read(folder, "atlas-cases.json");
export const yamadaCases = (folder = fixtures) => read(folder, "yamada-cases.json");

/** A reference case as an item of a `polynomial` run. */
export function graphItem(name: string) {
  const { id, nodes, edges, direction } = yamadaCases().find((each) => each.id === name);
  return { id, nodes, edges, direction };
}

/** A reference case as the arguments of `project`, or one side of `compare`. */
export function graphView(name: string) {
  const { nodes, edges, direction } = graphItem(name);
  return { graph: { nodes, edges }, direction };
}

/** Does an engine's work in one go. */
export function finish<T>(work: Generator<void, T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

const limits = mathLimitsFrom({});

/** A graph's normalized polynomial, without a run. */
export const yamadaTable = (given: GraphView) =>
  tableOf(normalized(finish(yamadaOf(diagramOf(finish(view(given))), limits))));

/** Uniform on [0, 1), and the same for the same seed. */
export function seeded(seed: number) {
  let state = seed * 7919 + 104_729;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** A graph with random nodes and bends. `edges` is as in "0-1 0-1 1-1". */
export function randomGraph(random: () => number, edges: string, bends: number) {
  const point = () => [random(), random(), random()];
  const pairs = edges.split(" ").map((pair) => pair.split("-"));
  const positions = new Map(pairs.flat().map((id) => [id, point()]));
  return {
    nodes: Array.from(positions, ([id, position]) => ({ id, position })),
    edges: pairs.map(([source = "", target = ""], k) => {
      const points = [positions.get(source)!, ...Array.from({ length: bends }, point), positions.get(target)!];
      return { id: `e${k}`, source, target, points };
    }),
  };
}

/**
 * [a2, …] of a polynomial of this degree, with Σ weight·|aₙ| between 0.5 and 3, where the answer goes both ways.
 * The weights are those of the property's sufficient condition, which needs a sum of at most 1.
 */
export function randomCoefficients(random: () => number, degree: number, property: string, denominator = 4096) {
  const raw = Array.from({ length: degree - 1 }, () => 2 * random() - 1);
  const factor = (0.5 + 2.5 * random()) / raw.reduce((sum, value) => sum + Math.abs(value), 0);
  return raw.map(
    (value, k) =>
      `${Math.round((denominator * value * factor) / (k + 2) ** (property === "convex" ? 2 : 1))}/${denominator}`,
  );
}

/** An item of `verify_batch`. The property alternates with its place. */
export function randomQuestion(random: () => number, degree: number, at: number, denominator?: number) {
  const property = at % 2 ? ("convex" as const) : ("starlike" as const);
  return { id: `f${at}`, property, coefficients: randomCoefficients(random, degree, property, denominator) };
}

export const randomMatrix = (random: () => number, m: number, n: number) =>
  Array.from({ length: m }, () => Array.from({ length: n }, () => 2 * random() - 1));
