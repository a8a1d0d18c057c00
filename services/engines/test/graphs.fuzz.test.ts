import { graphOf, GraphView, hasCode, parseInput, TaskSpec } from "@runassay/core";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { altered, fuzz } from "../../../test/support/fuzz.ts";
import { graphView, yamadaTable } from "../../../test/support/math-cases.ts";
import { runGraph } from "../src/graph/run-graph.ts";
import { Failure } from "../src/math/failure.ts";

/** The result, or undefined if the input was refused in our own words. */
function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Failure || hasCode(error, "INVALID_INPUT")) return undefined;
    throw error;
  }
}

const ids = ["a", "b", "c", "d", "e", "__proto__", "constructor"];
const tasks = fc.uniqueArray(fc.constantFrom(...ids), { minLength: 1 }).chain((own) => {
  const id = fc.constantFrom(...own);
  return fc
    .uniqueArray(fc.tuple(id, id, fc.boolean()), { selector: ([from, to]) => `${from} ${to}`, maxLength: 6 })
    .map((edges) => ({
      edges,
      spec: {
        subtasks: own.map((name) => ({
          id: name,
          prompt: "Do it.",
          dependsOn: edges.filter(([, to, inline]) => inline && to === name).map(([from]) => from),
        })),
        dependencies: edges.filter(([, , inline]) => !inline).map(([from, to]) => ({ from, to })),
      },
    }));
});

it("takes a graph of subtasks unless it has a cycle, and runs each after those that it needs", () =>
  fuzz(
    500,
    fc.asyncProperty(tasks, async ({ edges, spec }) => {
      // Only a cycle allows a walk of more steps than there are nodes.
      const ends = ids.reduce((from) => ids.filter((id) => edges.some(([a, b]) => b === id && from.includes(a))), ids);
      const parsed = unlessRefused(() => parseInput(TaskSpec, spec));
      expect(parsed === undefined).toBe(ends.length > 0);
      if (!parsed) return;
      const order: string[] = [];
      await runGraph(
        graphOf(spec)
          .layers.flat()
          .map((node) => ({ ...node, run: async () => order.push(node.id) })),
      );
      expect(order.toSorted()).toEqual(spec.subtasks.map(({ id }) => id).toSorted());
      expect(edges.filter(([from, to]) => order.indexOf(from) > order.indexOf(to))).toEqual([]);
    }),
  ));

it("measures a damaged graph of subtasks, or refuses it", () =>
  fuzz(
    500,
    fc.property(altered(tasks.map(({ spec }) => spec)), (spec) => {
      const { subtasks, dependencies } = unlessRefused(() => parseInput(TaskSpec, spec)) ?? {};
      const measures = subtasks ? Object.values(graphOf({ subtasks, dependencies }).measures) : [];
      expect(measures.filter((measure) => !Number.isFinite(measure))).toEqual([]);
    }),
  ));

/** Points of a small grid meet, overlap and line up in every way that a projection has to refuse. */
const point = fc.array(fc.integer({ min: -2, max: 2 }), { minLength: 3, maxLength: 3 });
const gridGraphs = fc
  .tuple(
    fc.array(point, { minLength: 2, maxLength: 2 }),
    fc.constantFrom("00", "00 11", "01 01 01", "00 01 11"),
    fc.array(fc.array(point, { minLength: 1, maxLength: 4 }), { minLength: 3, maxLength: 3 }),
  )
  .map(([positions, shape, bends]) => ({
    nodes: positions.map((position, id) => ({ id: `${id}`, position })),
    edges: shape.split(" ").map(([source, target], id) => ({
      id: `${id}`,
      source,
      target,
      points: [positions[source], ...bends[id], positions[target]],
    })),
  }));

it("gives a graph in space one polynomial from every side and at any scale, or refuses the view", () =>
  fuzz(
    150,
    fc.property(
      gridGraphs,
      point,
      fc.constantFrom(1, 2 ** -1070, 2 ** -540, 2 ** 520, 2 ** 1022),
      (graph, direction, scale) => {
        const scaled = JSON.parse(JSON.stringify(graph), (_, value) =>
          typeof value === "number" ? value * scale : value,
        );
        const tableOf = (given: unknown) => unlessRefused(() => yamadaTable(parseInput(GraphView, given)));
        const table = tableOf({ graph });
        expect(tableOf({ graph: scaled })).toEqual(table);
        expect([table, undefined]).toContainEqual(tableOf({ graph: scaled, direction }));
      },
    ),
  ));

it("gives a damaged graph in space a polynomial, or refuses it", () =>
  fuzz(
    150,
    fc.property(
      altered(
        fc.oneof(
          fc.constant(graphView("trefoil-right")),
          gridGraphs.map((graph) => ({ graph })),
        ),
      ),
      (given) => {
        expect(JSON.stringify(unlessRefused(() => yamadaTable(parseInput(GraphView, given))) ?? "")).not.toMatch(
          /NaN|null/,
        );
      },
    ),
  ));
