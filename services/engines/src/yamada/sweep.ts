import { overBudget, type Work } from "../math/budget.ts";
import { Failure } from "../math/failure.ts";
import { at } from "../math/numbers.ts";
import type { Limits } from "../sandbox/command.ts";
import { firstRow, type Table, transfer } from "./coefficients.ts";
import type { Diagram } from "./diagram.ts";
import { advance, type States, type Step } from "./frontier.ts";
import { chooseOrder } from "./order.ts";
import { type Polynomial, twisted } from "./polynomial.ts";
import { simplify } from "./simplify.ts";
import { crossingTerms, nodeTerms, unchanged } from "./skein.ts";

/** More of an order's cost than any machine sweeps in a second, so that only a hopeless run is refused. */
const costPerSecond = 3e7;
/** A state's row, its key and its moves. */
const bytesPerState = 400;

/** The steps that take in each vertex. None joins more than four of the frontier's arcs. */
function* stepsOf({ nodes, crossings }: Diagram, places: number[]): Iterable<Step> {
  let frontier: number[] = [];
  for (const place of places) {
    const isNode = place < nodes.length;
    const arcs = isNode ? at(nodes, place) : at(crossings, place - nodes.length);
    let terms = isNode ? nodeTerms(arcs.length) : crossingTerms;
    frontier.push(...arcs);
    const complete = [...new Set(arcs)].filter((arc) => frontier.indexOf(arc) !== frontier.lastIndexOf(arc));
    for (let most = 4; most === 4 || complete.length > 0; most = 2, terms = unchanged) {
      const joined = complete.splice(0, most);
      yield { terms, joins: joined.map((arc) => [frontier.indexOf(arc), frontier.lastIndexOf(arc)]) };
      frontier = frontier.filter((arc) => !joined.includes(arc));
    }
  }
}

/** The diagram's polynomial, by a sweep that keeps one polynomial for each way in which the frontier's arcs can meet. */
export function* sweep(diagram: Diagram, limits: Limits): Work<Polynomial> {
  const { places, cost, width } = yield* chooseOrder(diagram);
  if (cost > costPerSecond * limits.seconds) {
    throw new Failure(
      "BUDGET_EXCEEDED",
      `The best sweep found is ${width} arcs wide, which cannot end within the time limit of ${limits.seconds} s. Try another direction, or none.`,
    );
  }
  let states: States = { count: 1, width: 0, blocks: new Uint16Array() };
  let table: Table = { lowest: 0, length: 1, limbs: [Float64Array.of(1)] };
  for (const step of stepsOf(diagram, places)) {
    const next = yield* advance(states, step, limits.memoryBytes / bytesPerState);
    const afford = (bytes: number): void => {
      if (bytes + next.states.count * bytesPerState > limits.memoryBytes) throw overBudget("memory", limits);
    };
    afford(0);
    table = yield* transfer(table, next.moves, { from: states.count, to: next.states.count }, afford);
    ({ states } = next);
    yield;
  }
  return firstRow(table);
}

export function* yamadaOf(diagram: Diagram, limits: Limits): Work<Polynomial> {
  const simplified = simplify(diagram);
  return twisted(yield* sweep(simplified, limits), simplified.twist);
}
