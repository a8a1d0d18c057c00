import { at } from "../math/numbers.ts";
import type { Diagram } from "./diagram.ts";

/** The original's polynomial is this diagram's, times (-A)^twist. */
export interface Simplified extends Diagram {
  twist: number;
}

interface Vertex {
  crossing: boolean;
  ends: End[];
}

/** One end of an arc. */
class End {
  readonly vertex: Vertex;
  readonly slot: number;
  mate: End = this;

  constructor(vertex: Vertex, slot: number) {
    this.vertex = vertex;
    this.slot = slot;
  }

  /** The end that many places on, counter-clockwise. */
  after(places: number): End {
    return at(this.vertex.ends, (this.slot + places) % this.vertex.ends.length);
  }
}

function link({ nodes, crossings }: Diagram): Set<Vertex> {
  const firstEnds = new Map<number, End>();
  const vertices = [...nodes, ...crossings].map((arcs, place) => {
    const vertex: Vertex = { crossing: place >= nodes.length, ends: [] };
    vertex.ends = arcs.map((arc, slot) => {
      const end = new End(vertex, slot);
      end.mate = firstEnds.get(arc) ?? end;
      end.mate.mate = end;
      firstEnds.set(arc, end);
      return end;
    });
    return vertex;
  });
  return new Set(vertices);
}

/** Removes nodes of degree 2, curls, twists at nodes of degree 3, and Reidemeister II pairs. */
export function simplify(diagram: Diagram): Simplified {
  const vertices = link(diagram);
  let [twist, circles] = [0, 0];

  /** Joins the arcs at two ends of a vertex that is going. */
  function splice(a: End, b: End): void {
    vertices.delete(a.vertex);
    if (a.mate === b) circles++;
    const [first, second] = [a.mate, b.mate];
    [first.mate, second.mate] = [second, first];
  }

  function passThrough(end: End): void {
    splice(end, end.after(2));
    splice(end.after(1), end.after(3));
  }

  /** Tries the moves on the face between a crossing's end and its next. */
  function reduce(end: End): boolean {
    const [next, { mate }] = [end.after(1), end];
    const handed = end.slot % 2 === 0 ? -1 : 1;
    const bigon = mate.vertex !== end.vertex && next.mate.after(1) === mate;
    if (mate === next) {
      twist += 2 * handed;
      passThrough(end);
    } else if (bigon && mate.vertex.crossing && mate.slot % 2 === end.slot % 2) {
      passThrough(end);
      passThrough(mate);
    } else if (bigon && mate.vertex.ends.length === 3) {
      twist += handed;
      splice(end, end.after(3));
      splice(next, end.after(2));
    } else return false;
    return true;
  }

  for (const { ends } of vertices) if (ends.length === 2) splice(at(ends, 0), at(ends, 1));
  for (let before = Infinity; vertices.size < before;) {
    before = vertices.size;
    for (const { crossing, ends } of vertices) if (crossing) ends.some(reduce);
  }

  const arcs = new Map<End, number>();
  const result: Simplified = { nodes: [], crossings: [], twist };
  for (const { crossing, ends } of vertices) {
    for (const end of ends) arcs.set(end, arcs.get(end.mate) ?? arcs.size);
    result[crossing ? "crossings" : "nodes"].push(ends.map((end) => arcs.get(end) ?? 0));
  }
  for (let circle = 0; circle < circles; circle++) result.nodes.push([arcs.size + circle, arcs.size + circle]);
  return result;
}
