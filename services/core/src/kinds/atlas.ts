import * as z from "zod";
import { limits } from "../limits.ts";
import { defineKind } from "./kind.ts";
import { batchOf, MathId, mathKind } from "./math.ts";

const Whole = z.union([z.int(), z.string().regex(/^[+-]?\d{1,100}$/)]);

const forms = 'a string such as "1/10" or "0.25", {numerator, denominator}, or a number';
const Rational = z
  .union(
    [
      z.string().regex(/^[+-]?\d{1,100}([/.]\d{1,100})?$/, `must be ${forms}, with at most 100 digits in each part`),
      z.number(),
      z.strictObject({ numerator: Whole, denominator: Whole }),
    ],
    `must be ${forms}`,
  )
  .refine(
    (value) => (typeof value === "object" ? Number(value.denominator) > 0 : !/\/0+$/.test(String(value))),
    "needs a positive denominator",
  )
  .describe('Such as "1/10". A number means its exact binary64 value, so 0.1 is not 1/10.');
export type RationalInput = z.output<typeof Rational>;

const question = {
  coefficients: z.array(Rational).max(limits.coefficients).describe("[a2, a3, …] of f(z) = z + a2·z² + a3·z³ + …"),
  property: z.enum(["starlike", "convex"]).describe("On the open unit disc."),
};

const maxOrders = { phi: limits.phiOrder, f_phi: limits.fPhiOrder };

export const SeriesRequest = z
  .strictObject({
    generator: z.string().min(1).max(64).describe("A key of Atlas's catalogue, such as starlike or sine."),
    kind: z.enum(["phi", "f_phi"]).describe("phi: B1, B2, … of φ. f_phi: a2, a3, … of the f with z·f′/f = φ."),
    order: z.int().min(1).max(maxOrders.phi).describe(`How many. For f_phi, at most ${maxOrders.f_phi}.`),
  })
  .refine(({ kind, order }) => kind === "phi" || order <= maxOrders.f_phi, {
    path: ["order"],
    message: `may be at most ${maxOrders.f_phi} for f_phi`,
  });

export const PolynomialBatch = z.strictObject({
  items: batchOf(
    z.strictObject({
      id: MathId,
      ...question,
      tier: z.enum(["screen", "symbolic", "rigorous"]).default("rigorous").describe("How far Atlas goes."),
      truncation: z.boolean().default(false).describe("Whether unknown terms follow. Then nothing is decided."),
    }),
  ),
});

export const WitnessRequest = z.strictObject({
  ...question,
  point: z.strictObject({ re: Rational, im: Rational }).describe("Inside the unit disc."),
});

const AtlasSpec = z.discriminatedUnion("operation", [
  SeriesRequest.safeExtend({ operation: z.literal("coefficients") }),
  z.strictObject({ operation: z.literal("verify_batch"), ...PolynomialBatch.shape }),
  z.strictObject({ operation: z.literal("verify_witness"), ...WitnessRequest.shape }),
]);

export const atlas = defineKind({
  ...mathKind,
  spec: AtlasSpec.describe("Decide whether polynomials are starlike or convex, or list a class's coefficients."),
  pool: () => "atlas",
});
