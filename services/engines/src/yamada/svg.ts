import { approximate, at, bitLength } from "../math/numbers.ts";
import { frameOf } from "./predicates.ts";
import type { Projection } from "./projection.ts";
import type { Vector } from "./skeleton.ts";

type Point = [number, number];

const [size, margin, gap] = [480, 24, 6];
const colours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

function unit(axis: Vector): number[] {
  const scale = 1n << BigInt(Math.max(...axis.map(bitLength)));
  const parts = axis.map((part) => approximate(part, scale));
  return parts.map((part) => part / Math.hypot(...parts));
}

/** Each point's place on the page, where y runs down. */
function layOut({ skeleton: { positions }, direction }: Projection): Point[] {
  const [u, v] = frameOf(direction);
  const largest = positions.reduce((most, position) => Math.max(most, ...position.map(Math.abs)), Number.MIN_VALUE);
  const along = (axis: number[]): { values: number[]; middle: number; span: number } => {
    const values = positions.map((position) =>
      axis.reduce((sum, part, i) => sum + part * (at(position, i) / largest), 0),
    );
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { values, middle: (low + high) / 2, span: high - low };
  };
  const [x, y] = [along(unit(u)), along(unit(v))];
  const place = (offset: number): number => size / 2 + (size - 2 * margin) * (offset / (Math.max(x.span, y.span) || 1));
  return x.values.map((value, point) => [place(value - x.middle), place(y.middle - at(y.values, point))]);
}

const text = ([x, y]: Point): string => `${Math.round(x * 10) / 10} ${Math.round(y * 10) / 10}`;

/** An id as XML text. Characters that XML forbids are left out. */
function escaped(id: string): string {
  return id.replaceAll(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, "").replaceAll(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** Draws the diagram as the viewer sees it. A strand is broken where it passes under another. */
export function svgOf(projection: Projection): string {
  const { graph } = projection.skeleton;
  const points = layOut(projection);
  const byEdge = Map.groupBy(projection.strokes, ({ segment }) => segment.edge);
  const paths = graph.edges.map(({ id }, edge) => {
    // The edge's bends and passages, by distance along it, so that a gap can reach round a bend.
    const bends: { distance: number; point: Point }[] = [];
    const passages: { distance: number; under: boolean }[] = [];
    let distance = 0;
    for (const { segment, passages: own } of byEdge.get(edge) ?? []) {
      const [from, to] = [at(points, segment.from), at(points, segment.to)];
      const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
      if (segment.index === 0) bends.push({ distance, point: from });
      for (const { crossing, part, whole } of own) {
        passages.push({ distance: distance + length * approximate(part, whole), under: crossing.under === segment });
      }
      bends.push({ distance: (distance += length), point: to });
    }
    let [next, path] = [1, `M${text(at(bends, 0).point)}`];
    const goTo = (command: "L" | "M", reach: number): void => {
      for (; next < bends.length - 1 && at(bends, next).distance < reach; next++) {
        if (command === "L") path += `L${text(at(bends, next).point)}`;
      }
      const [a, b] = [at(bends, next - 1), at(bends, next)];
      const share = (reach - a.distance) / (b.distance - a.distance || 1);
      const between = (axis: 0 | 1): number => a.point[axis] + share * (b.point[axis] - a.point[axis]);
      path += command + text([between(0), between(1)]);
    };
    for (const [index, { distance: here, under }] of passages.entries()) {
      if (!under) continue;
      goTo("L", here - Math.min(gap, 0.45 * (here - (passages[index - 1]?.distance ?? 0))));
      goTo("M", here + Math.min(gap, 0.45 * ((passages[index + 1]?.distance ?? distance) - here)));
    }
    goTo("L", distance);
    return `<path d="${path}" stroke="${colours[edge % colours.length]}"><title>${escaped(id)}</title></path>`;
  });
  const nodes = graph.nodes.map(
    ({ id }, node) =>
      `<circle transform="translate(${text(at(points, node))})" r="4"><title>${escaped(id)}</title></circle>`,
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${size} ${size}" width="${size}" height="${size}">`,
    `<rect width="${size}" height="${size}" fill="#fff"/><g fill="none" stroke-width="2" stroke-linejoin="round">`,
    ...paths,
    "</g>",
    ...nodes,
    "</svg>",
  ].join("\n");
}
