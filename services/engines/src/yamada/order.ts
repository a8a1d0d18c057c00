import type { Work } from "../math/budget.ts";
import { at } from "../math/numbers.ts";
import type { Diagram } from "./diagram.ts";

/** An order of a diagram's vertices: the nodes, then the crossings, by their places. */
export interface Order {
  places: number[];
  /** Σ growth^width, where width counts the arcs between vertices taken and not. */
  cost: number;
  width: number;
}

/** How the count of states grows with each arc of width. */
const growth = 2.7;
/** Arcs that leave one node stay in one block, so beyond a few they add no states. */
const arcsPerVertex = 4;

/** For each vertex, the vertex at the other end of each arc. Loops are left out. */
function neighboursOf({ nodes, crossings }: Diagram): number[][] {
  const vertices = [...nodes, ...crossings];
  const sums = new Map<number, number>();
  vertices.forEach((arcs, place) => arcs.forEach((arc) => sums.set(arc, (sums.get(arc) ?? 0) + place)));
  return vertices.map((arcs, place) =>
    arcs.map((arc) => (sums.get(arc) ?? 0) - place).filter((other) => other !== place),
  );
}

/** Always takes the vertex that widens the frontier least. `ageWeight` and `random` break ties. */
function greedy(neighbours: number[][], start: number, ageWeight: number, random: () => number, bound: number): Order {
  const count = neighbours.length;
  const [attached, taken, tie] = [new Int32Array(count), new Uint8Array(count), new Float64Array(count)];
  const order: Order = { places: [], cost: 0, width: 0 };
  const reached: number[] = [];
  const widening = (place: number): number => (neighbours[place]?.length ?? 0) - 2 * (attached[place] ?? 0);
  let width = 0;
  while (order.places.length < count && order.cost < bound) {
    let [best, least] = [0, Infinity];
    for (let index = 0; index < reached.length; index++) {
      const place = reached[index] ?? 0;
      const score = widening(place) + (tie[place] ?? 0);
      if (score >= least) continue;
      best = index;
      least = score;
    }
    const place = reached.splice(best, 1)[0] ?? (taken[start] ? taken.indexOf(0) : start);
    const around = at(neighbours, place);
    taken[place] = 1;
    order.places.push(place);
    width += Math.min(around.length - at(attached, place), arcsPerVertex);
    for (const other of around) {
      // Of a vertex that is taken, `attached` counts the arcs that no longer cross the frontier.
      if (taken[other]) {
        if (at(neighbours, other).length - at(attached, other) <= arcsPerVertex) width--;
      } else if (attached[other] === 0) {
        reached.push(other);
        tie[other] = (ageWeight * order.places.length) / count + random() * 0.05;
      }
      attached[other] = at(attached, other) + 1;
    }
    order.cost += growth ** width;
    order.width = Math.max(order.width, width);
  }
  return order;
}

/** The cheapest of many greedy orders. The search is deterministic, and lasts as long as the sweep would repay it. */
export function* chooseOrder(diagram: Diagram, maxTries = 20_000): Work<Order> {
  const neighbours = neighboursOf(diagram);
  const count = neighbours.length;
  let seed = 1;
  const random = (): number => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const busiest = neighbours.reduce(
    (best, { length }, place) => (length > at(neighbours, best).length ? place : best),
    0,
  );
  let best = greedy(neighbours, busiest, 0.9, random, Infinity);
  for (let tries = 1; tries < maxTries && tries * count * 40 < best.cost; tries++) {
    const order = greedy(neighbours, tries % count, 1.8 * random() - 0.9, random, best.cost);
    if (order.cost < best.cost) best = order;
    yield;
  }
  return best;
}
