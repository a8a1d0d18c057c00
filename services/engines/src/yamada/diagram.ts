import { at } from "../math/numbers.ts";
import { type Seen, turn } from "./predicates.ts";
import type { Crossing, Projection } from "./projection.ts";

/** A PD code. Each list has its arcs counter-clockwise; a crossing's first and third are over. */
export interface Diagram {
  nodes: number[][];
  crossings: number[][];
}

interface Spoke {
  arc: number;
  centre: Seen;
  toward: Seen;
}

/** By angle from the u axis. */
function counterClockwise(a: Spoke, b: Spoke): number {
  const half = ({ centre, toward }: Spoke): number =>
    toward.v > centre.v || (toward.v === centre.v && toward.u > centre.u) ? 0 : 1;
  return half(a) - half(b) || -turn(a.centre, a.toward, b.toward);
}

/** Numbers the arcs in edge order, source to target. `order` has the crossings as the code lists them. */
export function diagramOf({ skeleton, strokes }: Projection): Diagram & { order: Crossing[] } {
  const spokes = skeleton.graph.nodes.map((): Spoke[] => []);
  const entering = new Map<Crossing, { over: number; under: number }>();
  let arc = 0;
  for (const { segment, from, to, passages } of strokes) {
    if (segment.edge < 0) continue;
    if (segment.index === 0) at(spokes, segment.from).push({ arc, centre: from, toward: to });
    for (const { crossing } of passages) {
      const arcs = entering.get(crossing) ?? { over: 0, under: 0 };
      arcs[crossing.over === segment ? "over" : "under"] = arc++;
      entering.set(crossing, arcs);
    }
    if (segment.to < spokes.length) at(spokes, segment.to).push({ arc: arc++, centre: to, toward: from });
  }
  return {
    nodes: spokes.map((around) => {
      const arcs = around.toSorted(counterClockwise).map((spoke) => spoke.arc);
      const least = arcs.indexOf(Math.min(...arcs));
      return [...arcs.slice(least), ...arcs.slice(0, least)];
    }),
    crossings: Array.from(entering, ([{ sign }, { over, under }]) =>
      sign > 0 ? [over, under, over + 1, under + 1] : [over, under + 1, over + 1, under],
    ),
    order: [...entering.keys()],
  };
}

export function pdCode({ nodes, crossings }: Diagram): string {
  return [...nodes.map((arcs) => `V[${arcs.join()}]`), ...crossings.map((arcs) => `X[${arcs.join()}]`)].join(";");
}
