import { type Grade, grades, type Item } from "@runassay/core";
import type { ReactNode } from "react";
import * as z from "zod";
import { Badge, type Tone } from "../parts/badge.tsx";
import { Facts } from "../parts/facts.tsx";
import { Fold } from "../parts/fold.tsx";
import { Section } from "../parts/page.tsx";
import { inWords } from "../parts/text.tsx";
import { Knot, KnotResult } from "./knot.tsx";
import type { ViewProps } from "./view.ts";

/** Items after this many start folded. */
const openItems = 4;

const meanings = new Map<unknown, string>(Object.entries(grades));

const tones = new Map<unknown, Tone>([
  ["sufficient_condition", "good"],
  ["verified_witness", "bad"],
  ["numerical_screen", "doubt"],
  ["unknown", "doubt"],
] satisfies [Grade, Tone][]);

const Sides = z.looseObject({ left: KnotResult, right: KnotResult });

const Residuals = z.record(z.string(), z.object({ value: z.number(), tolerance: z.number() }));

/** A result as it reads best. The item's heading says whether a property holds, and Atlas's grade is not the item's. */
function shown({ holds: _, atlas, residuals, ...rest }: Record<string, unknown>): object {
  const checks = Residuals.safeParse(residuals).data;
  const rows = Object.entries(checks ?? {}).map(([name, { value, tolerance }]) => ({
    check: inWords(name),
    residual: value === 0 ? 0 : value.toExponential(1),
    tolerance: tolerance.toExponential(1),
  }));
  return { ...rest, residuals: checks ? rows : residuals, atlasOnItsOwn: atlas };
}

function ItemResult({ result, ...view }: ViewProps & { result: Record<string, unknown> }): ReactNode {
  const knot = KnotResult.safeParse(result).data;
  if (knot) return <Knot {...view} knot={knot} />;
  const sides = Sides.safeParse(result).data;
  if (!sides) return <Facts of={shown(result)} />;
  const { left, right, differingTerms, ...rest } = sides;
  return (
    <>
      <Facts of={rest} />
      <strong>Left</strong>
      <Knot {...view} knot={left} />
      <strong>Right</strong>
      <Knot {...view} knot={right} />
      <div className="card flush">
        <Fold summary="Term by term">
          <Facts of={{ differingTerms }} />
        </Fold>
      </div>
    </>
  );
}

/** The one fact of an item that shows while it is folded. */
function gist({ result = {}, error }: Item): ReactNode {
  if (error) return error.code;
  const { holds, objective, conclusion } = result;
  if (typeof holds === "boolean") return holds ? "Holds" : "Does not hold";
  if (holds === null) return "Not decided";
  if (typeof objective === "number") return `Objective ${Number(objective.toPrecision(6))}`;
  if (typeof conclusion === "string") return inWords(conclusion);
  const knot = KnotResult.safeParse(result).data;
  return knot && `${knot.crossings} crossings`;
}

export function ItemsView(view: ViewProps): ReactNode {
  const { items } = view.run;
  return (
    <Section title="Items" about="A grade says what kind of evidence a result is.">
      <div className="card flush">
        {items.map((item, index) => {
          const [tone, meaning] = [tones.get(item.grade) ?? "busy", meanings.get(item.grade)];
          const summary = (
            <>
              <strong>{item.id}</strong>
              <span className="muted">{gist(item)}</span>
              <span className="end">{item.grade && <Badge tone={tone}>{inWords(item.grade)}</Badge>}</span>
            </>
          );
          return (
            <Fold key={item.id} summary={summary} open={index < openItems}>
              {item.error ? <p className="note bad">{item.error.message}</p> : <p className="muted">{meaning}</p>}
              {item.result && <ItemResult {...view} result={item.result} />}
            </Fold>
          );
        })}
      </div>
    </Section>
  );
}
