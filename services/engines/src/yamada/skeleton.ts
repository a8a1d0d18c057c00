import { type Graph, limits } from "@runassay/core";
import { Failure } from "../math/failure.ts";
import { at, dyadic } from "../math/numbers.ts";

export type Vector = [bigint, bigint, bigint];

/** A straight piece between two points. An isolated node is a piece from its point to itself. */
export interface Segment {
  from: number;
  to: number;
  /** The edge's place in the graph, or -1 for an isolated node. */
  edge: number;
  /** Its place along the edge. */
  index: number;
}

/** A checked graph as numbered points, the nodes first, and the segments between them in edge order. */
export interface Skeleton {
  graph: Graph;
  positions: number[][];
  /** The positions, all scaled by one power of two. */
  exact: Vector[];
  segments: Segment[];
  maxDegree: number;
}

export const minus = (a: Vector, b: Vector): Vector => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const dot = (a: Vector, b: Vector): bigint => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a: Vector, b: Vector): Vector => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

export function toIntegers(triples: number[][]): Vector[] {
  const parts = triples.flat().map(dyadic);
  const lowest = parts.reduce((least, { exponent }) => Math.min(least, exponent), 0);
  const whole = parts.map(({ mantissa, exponent }) => mantissa << BigInt(exponent - lowest));
  return triples.map((_, index) => [at(whole, 3 * index), at(whole, 3 * index + 1), at(whole, 3 * index + 2)]);
}

const same = (a: number[], b: number[]): boolean => a.every((part, axis) => part === b[axis]);
const invalid = (message: string): Failure => new Failure("INVALID_INPUT", message);

function placesOf(list: { id: string }[], what: string): Map<string, number> {
  const places = new Map(list.map(({ id }, place) => [id, place]));
  const twice = list.find(({ id }, place) => places.get(id) !== place);
  if (twice) throw invalid(`Two ${what} have the id "${twice.id}". Rename one.`);
  return places;
}

export function skeletonOf(graph: Graph): Skeleton {
  const { nodes, edges } = graph;
  const count = edges.reduce((sum, { points }) => sum + points.length - 1, 0);
  if (count > limits.graphSegments) {
    throw new Failure("TOO_LARGE", `The graph has ${count} segments; the limit is ${limits.graphSegments}.`);
  }
  placesOf(edges, "edges");
  const places = placesOf(nodes, "nodes");
  const positions = nodes.map(({ position }) => position);
  const degrees = nodes.map(() => 0);
  const segments: Segment[] = [];
  for (const [edge, { id, source, target, points }] of edges.entries()) {
    const endAt = (node: string, index: number): number => {
      const place = places.get(node);
      if (place === undefined) throw invalid(`Edge "${id}" names the node "${node}", which is not among the nodes.`);
      if (!same(at(points, index), at(positions, place))) {
        throw invalid(`Point ${index} of edge "${id}" must be its node's position, [${at(positions, place).join()}].`);
      }
      degrees[place] = at(degrees, place) + 1;
      return place;
    };
    let from = endAt(source, 0);
    for (let index = 0; index < points.length - 1; index++) {
      const next = at(points, index + 1);
      if (same(next, at(points, index))) throw invalid(`Edge "${id}" repeats its point ${index}. Leave one out.`);
      const to = index + 2 === points.length ? endAt(target, index + 1) : positions.push(next) - 1;
      segments.push({ from, to, edge, index });
      from = to;
    }
  }
  for (const [node, degree] of degrees.entries()) {
    if (degree === 0) segments.push({ from: node, to: node, edge: -1, index: 0 });
  }
  return { graph, positions, exact: toIntegers(positions), segments, maxDegree: Math.max(0, ...degrees) };
}

export function nameOf({ graph }: Skeleton, { from, edge, index }: Segment): string {
  return edge < 0 ? `node "${at(graph.nodes, from).id}"` : `segment ${index} of edge "${at(graph.edges, edge).id}"`;
}
