import { expect, it } from "vitest";
import * as z from "zod";
import { toStructural } from "../src/resources/structural.ts";

const open = { "x-kubernetes-preserve-unknown-fields": true };

it.each([
  [
    "a strict object",
    z.strictObject({ a: z.boolean() }),
    { type: "object", required: ["a"], properties: { a: { type: "boolean" } } },
  ],
  ["a record", z.record(z.string().max(3), z.boolean()), { type: "object", additionalProperties: { type: "boolean" } }],
  ["a record of anything", z.record(z.string(), z.unknown()), { type: "object", ...open }],
  ["a union", z.union([z.string(), z.object({})]).describe("Either."), { description: "Either.", ...open }],
  ["a list of unions", z.array(z.union([z.string(), z.number()])), { type: "array", items: open }],
  ["a pattern that Go reads", z.string().regex(/^a+$/), { type: "string", pattern: "^a+$" }],
  ["a look-ahead", z.string().regex(/^(?!a)/), { type: "string" }],
])("gives Kubernetes %s in a form that it takes", (_name, schema, expected) => {
  expect(toStructural(schema)).toEqual(expected);
});
