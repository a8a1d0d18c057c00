import * as fc from "fast-check";
import { expect, it } from "vitest";
import { finish, randomGraph, seeded } from "../../../../test/support/math-cases.ts";
import { mathLimitsFrom } from "../../src/math/budget.ts";
import { type Diagram, diagramOf } from "../../src/yamada/diagram.ts";
import { mirrored, normalized, tableOf } from "../../src/yamada/polynomial.ts";
import { sweep, yamadaOf } from "../../src/yamada/sweep.ts";
import { view } from "../../src/yamada/view.ts";

const limits = mathLimitsFrom({});
const cubic = ["0-0", "0-0 1-1", "0-1 0-1 0-1", "0-0 0-1 1-1", "0-1 1-2 2-0 0-3 1-3 2-3", "0-1 1-2 2-0"];
const higher = ["0-0 0-0", "0-1 0-1 0-1 0-1", "0-1 0-1 0-1 0-1 0-1 0-1", "0-0 0-1 0-1 0-1", "0-0 0-0 0-0", "0-1"];

const graphs = (shapes: string[], fewest: number, most: number) =>
  fc
    .tuple(fc.nat(1e6), fc.constantFrom(...shapes), fc.integer({ min: fewest, max: most }))
    .map(([seed, edges, bends]) => {
      const random = seeded(seed);
      const directions = [0, 1].map(() => [random() - 0.5, random() - 0.5, random() - 0.5]);
      return { graph: randomGraph(random, edges, bends), directions };
    });
const diagram = (graph: any, direction: any) => diagramOf(finish(view({ graph, direction })));
const yamada = (graph: any, direction?: number[]) => finish(yamadaOf(diagram(graph, direction), limits));

/** H by deletion and contraction, at a value of σ. */
function graphValue(vertices: number, edges: number[][], sigma: bigint): bigint {
  const [[a, b] = [], ...rest] = edges;
  if (a === undefined) return vertices % 2 === 0 ? 1n : -1n;
  if (a === b) return -sigma * graphValue(vertices, rest, sigma);
  const merged = rest.map((ends) => ends.map((end) => (end === b ? a : end)));
  // Deleting the only other edge of a vertex of degree 2 leaves a bridge, which is worth 0.
  const isThin = [a, b].some((vertex) => rest.flat().filter((end) => end === vertex).length === 1);
  return (isThin ? 0n : graphValue(vertices, rest, sigma)) + graphValue(vertices - 1, merged, sigma);
}

const prime = 2n ** 127n - 1n;
const modulo = (value: bigint) => ((value % prime) + prime) % prime;
/** Evaluating at this A keeps coefficients apart. Its inverse is 2^(127 - 9). */
const power = (exponent: number) => 2n ** BigInt((((9 * exponent) % 127) + 127) % 127);

/** The sum over all 3^c states. */
function stateSum({ nodes, crossings }: Diagram): bigint {
  const [crossing, ...rest] = crossings;
  if (crossing) {
    const [a, b, c, d] = crossing as [number, number, number, number];
    const resolved = (...added: number[][]) => stateSum({ nodes: [...nodes, ...added], crossings: rest });
    return modulo(power(1) * resolved([a, d], [b, c]) + power(-1) * resolved([a, b], [c, d]) + resolved(crossing));
  }
  const ends = Map.groupBy(
    nodes.flatMap((arcs, vertex) => arcs.map((arc) => ({ arc, vertex }))),
    ({ arc }) => arc,
  );
  const edges = Array.from(ends.values(), (pair) => pair.map(({ vertex }) => vertex));
  return modulo(graphValue(nodes.length, edges, power(1) + 1n + power(-1)));
}

it("gives the 3^c state sum, with and without simplifying first", async () => {
  const property = fc.property(graphs([...cubic, ...higher], 2, 3), ({ graph, directions }) => {
    const code = diagram(graph, directions[0]);
    fc.pre(code.crossings.length <= 5);
    const swept = finish(sweep(code, limits));
    const value = [...swept].reduce((sum, [exponent, coefficient]) => modulo(sum + coefficient * power(exponent)), 0n);
    expect(value).toBe(stateSum(code));
    expect(finish(yamadaOf(code, limits))).toEqual(swept);
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});

it("simplifies larger diagrams without changing their polynomial", async () => {
  const property = fc.property(graphs([...cubic, ...higher], 2, 3), ({ graph, directions }) => {
    const code = diagram(graph, directions[0]);
    expect(finish(yamadaOf(code, limits))).toEqual(finish(sweep(code, limits)));
  });
  await fc.assert(property, { seed: 2, numRuns: 60 });
});

it("normalises a graph of degree at most 3 to the same polynomial in every direction", async () => {
  const property = fc.property(graphs(cubic, 2, 3), ({ graph, directions }) => {
    const [first, ...others] = [...directions, undefined].map((each) => tableOf(normalized(yamada(graph, each))));
    expect(others).toEqual([first, first]);
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
});

it("inverts A in a mirror", async () => {
  const reflect = ([x, y, z]: any) => [x, y, -z];
  const property = fc.property(graphs([...cubic, ...higher], 2, 3), ({ graph }) => {
    const image = {
      nodes: graph.nodes.map((node) => ({ ...node, position: reflect(node.position) })),
      edges: graph.edges.map((edge) => ({ ...edge, points: edge.points.map(reflect) })),
    };
    expect(tableOf(yamada(image, [0, 0, 1]))).toEqual(tableOf(mirrored(yamada(graph, [0, 0, 1]))));
  });
  await fc.assert(property, { seed: 4, numRuns: 60 });
});
