import type { GraphView, Result, SpecOf } from "@runassay/core";
import type { Engine } from "../job.ts";
import { type Attach, fileStem, type Graded, runBatch } from "../math/batch.ts";
import { Budget } from "../math/budget.ts";
import { at } from "../math/numbers.ts";
import { type Diagram, diagramOf, pdCode } from "./diagram.ts";
import { differences, mirrored, normalized, type Polynomial, tableOf } from "./polynomial.ts";
import { svgOf } from "./svg.ts";
import { yamadaOf } from "./sweep.ts";
import { view } from "./view.ts";

const grade = "exact_computation";
/** Storing a drawing this small would cost more than the rest of its run. */
const inlineSvgBytes = 2048;

export const yamada: Engine<SpecOf<"yamada">> = (spec, job) => {
  const budget = new Budget(job);
  const mayInline = spec.operation === "polynomial" && spec.items.length === 1;

  async function projected(
    given: GraphView,
    name: string,
    attach: Attach,
  ): Promise<{ diagram: Diagram; result: Result; invariant: boolean }> {
    const projection = await budget.run(view(given));
    const { direction, crossingCount, skeleton } = projection;
    const diagram = diagramOf(projection);
    const svg = svgOf(projection);
    const result = {
      direction,
      crossings: crossingCount,
      pdCode: pdCode(diagram),
      crossingDetails: diagram.order.map(({ over, under, sign }) => {
        return { over: at(given.graph.edges, over.edge).id, under: at(given.graph.edges, under.edge).id, sign };
      }),
      maxDegree: skeleton.maxDegree,
      diagram:
        mayInline && svg.length <= inlineSvgBytes
          ? { svg }
          : { artifact: attach(`diagrams/${name}.svg`, "image/svg+xml", svg) },
    };
    return { diagram, result, invariant: skeleton.maxDegree <= 3 };
  }

  async function computed(
    given: GraphView,
    name: string,
    attach: Attach,
  ): Promise<{ normal: Polynomial; result: Result; invariant: boolean }> {
    const { diagram, result, invariant } = await projected(given, name, attach);
    const raw = await budget.run(yamadaOf(diagram, budget.limits));
    const normal = normalized(raw);
    const tables = { raw: tableOf(raw), normalized: tableOf(normal) };
    return { normal, invariant, result: { ...tables, projectionIndependent: invariant, ...result } };
  }

  if (spec.operation === "polynomial") {
    return runBatch(job, budget, {
      entries: spec.items,
      async compute(item, position, attach) {
        const { result } = await computed({ graph: item, direction: item.direction }, fileStem(item, position), attach);
        return { grade, result };
      },
    });
  }
  const compute = async (_entry: unknown, _position: number, attach: Attach): Promise<Graded> => {
    if (spec.operation === "project") return { grade, result: (await projected(spec, "graph", attach)).result };
    const [left, right] = [await computed(spec.left, "left", attach), await computed(spec.right, "right", attach)];
    const differingTerms = differences(left.normal, right.normal);
    const equal = differingTerms.length === 0;
    const result = {
      conclusion: !equal && left.invariant && right.invariant ? "not_equivalent" : "inconclusive",
      equal,
      mirrorEqual: differences(normalized(mirrored(left.normal)), right.normal).length === 0,
      differingTerms,
      left: left.result,
      right: right.result,
    };
    return { grade, result };
  };
  return runBatch(job, budget, { entries: [{ id: spec.operation }], compute });
};
