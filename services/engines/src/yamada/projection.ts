import { limits } from "@runassay/core";
import type { Work } from "../math/budget.ts";
import { Failure } from "../math/failure.ts";
import { abs, at, sign } from "../math/numbers.ts";
import { area, intervalsMeet, look, meetInSpace, overlapFrom, overlapInSpace, type Seen, turn } from "./predicates.ts";
import { nameOf, type Segment, type Skeleton } from "./skeleton.ts";

export interface Crossing {
  over: Segment;
  under: Segment;
  /** 1 if (over's direction) × (under's) points at the viewer, otherwise -1. */
  sign: number;
}

/** A segment's passage through a crossing, `part / whole` of the way along it. */
export interface Passage {
  crossing: Crossing;
  part: bigint;
  whole: bigint;
}

/** A segment in the picture, with its passages in order. */
export interface Stroke {
  segment: Segment;
  from: Seen;
  to: Seen;
  passages: Passage[];
}

/** A generic projection: strands meet only in pairs, and across each other. */
export interface Projection {
  skeleton: Skeleton;
  direction: number[];
  strokes: Stroke[];
  crossingCount: number;
}

function degenerate(skeleton: Skeleton, segments: Segment[], what: string): Failure {
  const names = segments.map((segment) => nameOf(skeleton, segment)).join(" and ");
  return new Failure("DEGENERATE_PROJECTION", `In this direction, ${names} ${what}.`);
}

function notEmbedded(skeleton: Skeleton, first: Segment, second: Segment): Failure {
  const names = `${nameOf(skeleton, first)} and ${nameOf(skeleton, second)}`;
  return new Failure("NOT_EMBEDDED", `In space, ${names} meet. Move one, or put a node there.`);
}

/** Refuses neighbours that leave their shared point the same way. Says whether they are neighbours. */
function checkNeighbours(skeleton: Skeleton, seen: Seen[], s: Segment, t: Segment): boolean {
  const shared = s.from === t.from || s.from === t.to ? s.from : s.to === t.from || s.to === t.to ? s.to : -1;
  if (shared < 0) return false;
  const [a, b] = [s.from + s.to - shared, t.from + t.to - shared];
  if (!overlapFrom(at(seen, shared), at(seen, a), at(seen, b))) return true;
  const { exact } = skeleton;
  if (overlapInSpace(at(exact, shared), at(exact, a), at(exact, b))) throw notEmbedded(skeleton, s, t);
  throw degenerate(skeleton, [s, t], "overlap");
}

/** Notes the crossing of two strokes that share no point, and says whether there is one. */
function intersect(skeleton: Skeleton, first: Stroke, second: Stroke): boolean {
  const { from: a, to: b, segment: s } = first;
  const { from: c, to: d, segment: t } = second;
  const sides = turn(a, b, c) * turn(a, b, d);
  if (sides > 0) return false;
  const otherSides = turn(c, d, a) * turn(c, d, b);
  if (otherSides > 0) return false;
  if (sides === 0 || otherSides === 0) {
    if (!intervalsMeet(a.u, b.u, c.u, d.u) || !intervalsMeet(a.v, b.v, c.v, d.v)) return false;
    const { exact } = skeleton;
    if (meetInSpace(at(exact, s.from), at(exact, s.to), at(exact, t.from), at(exact, t.to))) {
      throw notEmbedded(skeleton, s, t);
    }
    throw degenerate(skeleton, [s, t], "touch at a node or bend");
  }
  // The two passages share this denominator: the area that the two directions span.
  const spanned = area(a, b, d) - area(a, b, c);
  const [whole, alongFirst, alongSecond] = [abs(spanned), abs(area(c, d, a)), abs(area(a, b, c))];
  const lead = sign(whole * (a.depth - c.depth) + alongFirst * (b.depth - a.depth) - alongSecond * (d.depth - c.depth));
  if (lead === 0) throw notEmbedded(skeleton, s, t);
  const crossing = { over: lead > 0 ? s : t, under: lead > 0 ? t : s, sign: lead * sign(spanned) };
  first.passages.push({ crossing, part: alongFirst, whole });
  second.passages.push({ crossing, part: alongSecond, whole });
  return true;
}

function sortPassages(skeleton: Skeleton, { passages }: Stroke): void {
  passages.sort((p, q) => {
    const order = sign(p.part * q.whole - q.part * p.whole);
    if (order !== 0) return order;
    const three = new Set([p, q].flatMap(({ crossing }) => [crossing.over, crossing.under]));
    throw degenerate(skeleton, [...three], "pass through one point");
  });
}

/** Every sign is exact. Throws NOT_EMBEDDED, DEGENERATE_PROJECTION or TOO_LARGE. */
export function* project(skeleton: Skeleton, direction: number[]): Work<Projection> {
  const seen = look(skeleton, direction);
  const strokes = skeleton.segments.map((segment): Stroke => {
    const [from, to] = [at(seen, segment.from), at(seen, segment.to)];
    if (segment.edge >= 0 && from.u === to.u && from.v === to.v)
      throw degenerate(skeleton, [segment], "is seen end on");
    return { segment, from, to, passages: [] };
  });
  const boxes = strokes
    .map((stroke) => {
      const { from, to } = stroke;
      const [left, right] = [Math.min(from.x, to.x), Math.max(from.x, to.x)];
      return { stroke, left, right, bottom: Math.min(from.y, to.y), top: Math.max(from.y, to.y) };
    })
    .toSorted((a, b) => a.left - b.left);
  let crossingCount = 0;
  for (const [place, box] of boxes.entries()) {
    for (let next = place + 1, other = boxes[next]; other && other.left <= box.right; other = boxes[++next]) {
      if (other.bottom > box.top || other.top < box.bottom) continue;
      if (checkNeighbours(skeleton, seen, box.stroke.segment, other.stroke.segment)) continue;
      if (intersect(skeleton, box.stroke, other.stroke) && ++crossingCount > limits.graphCrossings) {
        throw new Failure("TOO_LARGE", `The diagram has more than the limit of ${limits.graphCrossings} crossings.`);
      }
    }
    if (place % 16 === 15) yield;
  }
  for (const stroke of strokes) sortPassages(skeleton, stroke);
  return { skeleton, direction, strokes, crossingCount };
}
