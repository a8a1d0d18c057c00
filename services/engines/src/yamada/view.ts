import type { GraphView } from "@runassay/core";
import type { Work } from "../math/budget.ts";
import { Failure } from "../math/failure.ts";
import { diagramOf } from "./diagram.ts";
import { chooseOrder } from "./order.ts";
import { project, type Projection } from "./projection.ts";
import { simplify } from "./simplify.ts";
import { type Skeleton, skeletonOf } from "./skeleton.ts";

/** The three axes, then whole vectors spread over a hemisphere along the golden spiral. */
const candidates = [
  [0, 0, 1],
  [0, 1, 0],
  [1, 0, 0],
  ...Array.from({ length: 61 }, (_, index) => {
    const [height, angle] = [1 - (index + 0.5) / 61, index * 2.399_963];
    const radius = Math.sqrt(1 - height ** 2);
    return [radius * Math.cos(angle), radius * Math.sin(angle), height].map((part) => Math.round(997 * part) + 0);
  }),
];

/** About the cost of sweeping that one more look at a segment is worth. */
const costPerSegment = 100;

/** The candidates' generic projections. A graph that is not embedded has none, and throws. */
function* tryDirection(skeleton: Skeleton, direction: number[]): Work<Projection | Failure> {
  try {
    return yield* project(skeleton, direction);
  } catch (error) {
    if (error instanceof Failure && error.code !== "NOT_EMBEDDED") return error;
    throw error;
  }
}

/** Looks at candidates for as long as that is cheaper than the best sweep so far, or until `enough`. */
function* cheapProjection(skeleton: Skeleton, enough = 0): Work<Projection | Failure> {
  let [best, least]: [Projection | Failure | undefined, number] = [undefined, Infinity];
  for (const [index, direction] of candidates.entries()) {
    const seen = yield* tryDirection(skeleton, direction);
    if (seen instanceof Failure) {
      if (least === Infinity) best = seen;
      continue;
    }
    const { cost } = yield* chooseOrder(simplify(diagramOf(seen)), 40);
    if (cost < least) [best, least] = [seen, cost];
    if (least <= Math.max(enough, (index + 1) * skeleton.segments.length * costPerSegment)) break;
    yield;
  }
  return best ?? new Failure("DEGENERATE_PROJECTION", "No direction that was tried is generic. Give one.");
}

/** Projects in the given direction, which is never perturbed, or else in a cheap generic one. */
export function* view({ graph, direction }: GraphView): Work<Projection> {
  const skeleton = skeletonOf(graph);
  const seen = yield* direction ? tryDirection(skeleton, direction) : cheapProjection(skeleton);
  if (!(seen instanceof Failure)) return seen;
  const other = direction ? yield* cheapProjection(skeleton, Number.MAX_VALUE) : seen;
  if (other instanceof Failure) throw seen;
  throw new Failure(seen.code, `${seen.message} The direction [${other.direction.join(", ")}] works.`);
}
