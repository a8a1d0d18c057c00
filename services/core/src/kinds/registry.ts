import * as z from "zod";
import { parseInput } from "../input.ts";
import { ask } from "./ask.ts";
import { atlas } from "./atlas.ts";
import { compile, convex } from "./convex.ts";
import type { Kind } from "./kind.ts";
import { prepare } from "./prepare.ts";
import { task } from "./task.ts";
import { verify } from "./verify.ts";
import { yamada } from "./yamada.ts";

/** The kinds that callers submit, by their field in a Run's spec. */
export const kinds = { verify, task, ask, atlas, convex, yamada };

/** Steps that only an engine starts, as children of its run. */
const steps = { prepare, compile };

const kindsAndSteps = { ...kinds, ...steps };

export type KindName = keyof typeof kindsAndSteps;
export type SpecOf<Name extends KindName> = z.output<(typeof kindsAndSteps)[Name]["spec"]>;
export type SpecInputOf<Name extends KindName> = z.input<(typeof kindsAndSteps)[Name]["spec"]>;

export function kindNamed(name: string): Kind | undefined {
  const byName: Record<string, Kind> = kindsAndSteps;
  return Object.hasOwn(byName, name) ? byName[name] : undefined;
}

const names = Object.keys(kinds);

export const RunSpec = z
  .strictObject(Object.fromEntries(Object.entries(kinds).map(([name, { spec }]) => [name, spec.optional()])))
  .refine((spec) => Object.keys(spec).length === 1, `needs exactly one of: ${names.join(", ")}`);

/** A Run's `spec` as a caller writes it. */
export type RunSpecInput = { [Name in keyof typeof kinds]?: SpecInputOf<Name> };

export function callsModels(spec: RunSpecInput): boolean {
  return Object.keys(spec).some((name) => kindNamed(name)?.credentials === "model");
}

/** Checks a Run's `spec`, and takes out its one block. */
export function parseRunSpec(value: unknown): { name: string; spec: unknown } {
  const [name = "", spec] = Object.entries(parseInput(RunSpec, value, "spec"))[0] ?? [];
  return { name, spec };
}
