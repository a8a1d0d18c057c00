import type { ReactNode } from "react";
import * as z from "zod";
import { Facts } from "../parts/facts.tsx";
import { Fold } from "../parts/fold.tsx";
import { counted } from "../parts/text.tsx";
import { ReadArtifact } from "../runs/artifacts.tsx";
import type { ViewProps } from "./view.ts";

/** What the page draws of a yamada item. The rest of it is listed. */
export const KnotResult = z.looseObject({
  crossings: z.int(),
  diagram: z.object({ svg: z.string().optional(), artifact: z.string().optional() }),
  normalized: z.record(z.string(), z.union([z.string(), z.number()])).optional(),
});
type KnotResult = z.output<typeof KnotResult>;

/** Coefficients by power of A, as a sum. They may be too large for a number, so they stay text. */
function Polynomial({ table }: { table: NonNullable<KnotResult["normalized"]> }): ReactNode {
  const terms = Object.entries(table).toSorted(([a], [b]) => Number(b) - Number(a));
  return (
    <p className="formula">
      {terms.length === 0 && "0"}
      {terms.map(([power, coefficient], index) => {
        const size = String(coefficient).replace("-", "");
        const sign = size === String(coefficient) ? "+" : "−";
        return (
          <span key={power}>
            {index === 0 ? sign.replace("+", "") : ` ${sign}\u00A0`}
            {(size !== "1" || power === "0") && size}
            {power !== "0" && <i>A</i>}
            {power !== "0" && power !== "1" && <sup>{power.replace("-", "−")}</sup>}
          </span>
        );
      })}
    </p>
  );
}

export function Knot({ run, artifacts, knot }: ViewProps & { knot: KnotResult }): ReactNode {
  const { diagram, normalized, crossings, projectionIndependent, direction, ...rest } = knot;
  const stored = artifacts.find(({ name }) => name === diagram.artifact);
  // As an image, an SVG runs no script and loads nothing.
  const image = (svg: string): ReactNode => (
    <img
      src={`data:image/svg+xml,${encodeURIComponent(svg)}`}
      alt={`A diagram with ${counted(crossings, "crossing")}`}
    />
  );
  return (
    <div className="knot">
      <div>
        {diagram.svg && image(diagram.svg)}
        {stored && (
          <ReadArtifact runId={run.id} artifact={stored}>
            {image}
          </ReadArtifact>
        )}
      </div>
      <div className="stack">
        {normalized && (
          <div>
            <span className="muted">Yamada polynomial, normalized</span>
            <Polynomial table={normalized} />
          </div>
        )}
        <Facts of={{ crossings, direction, projectionIndependent }} />
        <div className="card flush">
          <Fold summary="The rest of the result">
            <Facts of={rest} />
          </Fold>
        </div>
      </div>
    </div>
  );
}
