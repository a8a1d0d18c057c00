import type { Grade, SpecOf } from "@runassay/core";
import type { Engine } from "../job.ts";
import { type Attach, fileStem, type Graded, runBatch } from "../math/batch.ts";
import { Budget } from "../math/budget.ts";
import type { Tables } from "../math/conditions.ts";
import { Failure } from "../math/failure.ts";
import { ahead } from "../math/lanes.ts";
import { Python } from "../math/python.ts";
import { criterionAt, criterionPolynomial, isInDisc } from "./criterion.ts";
import { decide } from "./decision.ts";
import { isBinary64, lowestTermsInTurns, type Rational, rationalOf, textOf } from "./rational.ts";

type Operation<Name> = Extract<SpecOf<"atlas">, { operation: Name }>;
type Question = Operation<"verify_batch">["items"][number];

interface Context {
  attach: Attach;
  budget: Budget;
  python: Python;
}

const outcomeGrades = new Map<string, Grade>([
  ["proven", "sufficient_condition"],
  ["certified_violation", "verified_witness"],
  ["passes_screen", "numerical_screen"],
  ["fails_screen", "numerical_screen"],
  ["no_certified_violation_on_grid", "numerical_screen"],
]);

/** Enough to keep every process busy, and few enough that posing them never holds the event loop. */
const itemsAhead = 16;

const pairs = (values: Rational[]): string[][] => values.map((value) => value.map(String));

const disagreement = (claim: string): Graded["error"] => ({
  code: "ENGINE_DISAGREEMENT",
  message: `Atlas says ${claim}, which contradicts the exact computation. Both are in the result; please report it.`,
});

/** Atlas's answer, with its record stored as it wrote it. If Atlas refuses, the exact side stands alone. */
async function consult<Answer extends object>(
  { attach }: Context,
  name: string,
  asked: Promise<Answer & { record?: string }>,
): Promise<Partial<Answer> & { record?: string; omitted?: string }> {
  const absent: Partial<Answer> = {};
  try {
    const answer = await asked;
    return { ...answer, record: answer.record && attach(`atlas/${name}.json`, "application/json", answer.record) };
  } catch (error) {
    if (error instanceof Failure && error.code === "UPSTREAM_ERROR") return { ...absent, omitted: error.message };
    throw error;
  }
}

async function series(context: Context, { generator, kind, order }: Operation<"coefficients">): Promise<Graded> {
  const request = { call: "coefficients", generator, kind, order };
  const answer = await consult<{ values: string[]; generators: string[] }>(context, kind, context.python.call(request));
  if (answer.generators) {
    throw new Failure(
      "INVALID_INPUT",
      `There is no generator "${generator}". They are: ${answer.generators.join(", ")}.`,
    );
  }
  if (!answer.values) throw new Failure("UPSTREAM_ERROR", answer.omitted ?? "Atlas gave no coefficients.");
  const coefficients = answer.values.map((value, index) => ({ degree: index + (kind === "phi" ? 1 : 2), value }));
  return { grade: "exact_computation", result: { generator, kind, coefficients, record: answer.record } };
}

export async function verifyPolynomial(
  context: Context,
  question: Question,
  position: number,
  asked: Promise<{ outcome: string }>,
): Promise<Graded> {
  const { property, tier, truncation } = question;
  const coefficients = question.coefficients.map(rationalOf);
  const answer = await consult(context, fileStem(question, position), asked);
  const atlas = { ...answer, grade: outcomeGrades.get(answer.outcome ?? "") ?? "unknown" };
  if (truncation) {
    const result = { holds: null, reason: "The terms after the given ones are unknown.", atlas };
    return { grade: tier === "screen" ? atlas.grade : "unknown", result };
  }
  const decision = await context.budget.run(decide(coefficients, property));
  const witness = decision.holds ? undefined : { re: textOf(decision.witness.re), im: textOf(decision.witness.im) };
  if (atlas.grade === (decision.holds ? "verified_witness" : "sufficient_condition")) {
    const result = { holds: null, exact: { ...decision, witness }, atlas };
    return { grade: "unknown", result, error: disagreement(`"${answer.outcome}"`) };
  }
  return { grade: "exact_computation", result: { ...decision, witness, atlas } };
}

async function verifyWitness(context: Context, spec: Operation<"verify_witness">): Promise<Graded> {
  const { budget } = context;
  const coefficients = spec.coefficients.map(rationalOf);
  const point = { re: rationalOf(spec.point.re), im: rationalOf(spec.point.im) };
  if (!isInDisc(point)) throw new Failure("INVALID_INPUT", "The point must lie inside the unit disc: re² + im² < 1.");
  const exact = await budget.run(criterionAt(criterionPolynomial(coefficients, spec.property), point));
  const isPole = exact.denominator === 0n;
  const value = isPole ? null : textOf(await budget.run(lowestTermsInTurns(exact.numerator, exact.denominator)));
  const violates = exact.numerator <= 0n;

  const request = { call: "witness", coefficients: pairs(coefficients), point: pairs([point.re, point.im]) };
  let atlas: { certified?: boolean; omitted?: string };
  if (spec.property === "convex") atlas = { omitted: "Atlas checks no witness against convexity." };
  else if ([...coefficients, point.re, point.im].every(isBinary64))
    atlas = await consult(context, "witness", context.python.call<typeof atlas>(request));
  else atlas = { omitted: "Atlas would round the input, which is not exactly binary64." };

  const reason = isPole
    ? "The criterion has a pole here."
    : `The criterion is ${violates ? "not positive here" : "positive here, which says nothing of other points"}.`;
  const result = { value, violates, reason, point: { re: textOf(point.re), im: textOf(point.im) }, atlas };
  if (atlas.certified && !violates) return { grade: "unknown", result, error: disagreement("that the point violates") };
  return { grade: violates ? "verified_witness" : "unknown", result };
}

export const atlas: Engine<SpecOf<"atlas">> = async (spec, job) => {
  const budget = new Budget(job);
  using python = new Python("atlas", job, budget);
  const conditions = (): Tables => ({ versions: python.versions });
  if (spec.operation === "verify_batch") {
    const unasked = spec.items.filter((_, position) => !job.finishedItems.has(position));
    const batchSize = unasked.length;
    const ask = ({ coefficients, property, tier, truncation }: Question): Promise<{ outcome: string }> => {
      const request = { call: "verify", coefficients: pairs(coefficients.map(rationalOf)), property, tier, truncation };
      return ahead(python.call(request, batchSize));
    };
    // Atlas is by far the slower side, so it is asked ahead, and works on while answers are checked and stored.
    const asked = new Map<Question, ReturnType<typeof ask>>();
    const compute = (question: Question, position: number, attach: Attach): Promise<Graded> => {
      for (const later of unasked.splice(0, asked.size === 0 ? itemsAhead : 1)) asked.set(later, ask(later));
      return verifyPolynomial({ budget, python, attach }, question, position, asked.get(question) ?? ask(question));
    };
    return await runBatch(job, budget, { entries: spec.items, compute, conditions });
  }
  const compute = (_entry: unknown, _position: number, attach: Attach): Promise<Graded> => {
    const context = { budget, python, attach };
    return spec.operation === "coefficients" ? series(context, spec) : verifyWitness(context, spec);
  };
  return await runBatch(job, budget, { entries: [{ id: spec.operation }], compute, conditions });
};
