import * as z from "zod";
import { defaultCollection, Location } from "../knowledge.ts";
import { limits } from "../limits.ts";
import { ModelChoice, resolveModel } from "../model-credentials.ts";
import { Digest, Label } from "../names.ts";
import { defineKind } from "./kind.ts";
import { Budget, CallSpan, defaultBudgetSeconds, ModelUsage, Price } from "./model-calls.ts";

export const AskSpec = z
  .strictObject({
    question: z.string().max(limits.queryLength).regex(/\S/, "must not be empty"),
    collection: Label.default(defaultCollection),
    ...ModelChoice.shape,
    price: Price.optional(),
    budget: Budget.optional(),
  })
  .refine(({ budget, price }) => !budget?.maxCostUsd || price !== undefined, {
    path: ["budget"],
    message: "has maxCostUsd, so the model needs a price, such as {input: 2, output: 8}",
  });
export type AskSpec = z.output<typeof AskSpec>;

export const Citation = z.strictObject({
  documentId: z.string(),
  quote: z.string().describe("The document's text from start to end."),
  title: z.string(),
  passageId: z.string(),
  version: z.int(),
  digest: Digest.describe("The SHA-256 of the document's text."),
  start: z.int(),
  end: z.int(),
  location: Location,
});
export type Citation = z.output<typeof Citation>;

export const AskTask = z.strictObject({
  id: z.string(),
  description: z.string(),
  status: z.enum(["open", "done"]),
  dependsOn: z.array(z.string()),
  result: z.string().nullable().describe("The model's note. It is not checked."),
});
export type AskTask = z.output<typeof AskTask>;

export const AskResult = z.strictObject({
  status: z.enum(["answered", "partial", "not_found"]),
  answer: z.string().nullable().describe("[1] marks what the first citation supports."),
  citations: z.array(Citation),
  tasks: z.array(AskTask),
  searches: z.array(
    z.strictObject({
      query: z.string(),
      iteration: z.int(),
      hits: z.int(),
      startedAt: z.string(),
      durationMs: z.int(),
    }),
  ),
  iterations: z.int(),
  usage: ModelUsage,
  calls: z.array(CallSpan),
});
export type AskResult = z.output<typeof AskResult>;

export const ask = defineKind({
  spec: AskSpec,
  pool: () => "ask",
  timeoutSeconds: ({ budget }) => (budget?.maxSeconds ?? defaultBudgetSeconds) + 120,
  checkRequested: () => false,
  collections: ({ collection }) => [collection],
  credentials: "model",
  checkCredentials: ({ provider, model }, credentials) => void resolveModel({ provider, model }, credentials),
  // It mostly waits for the model.
  concurrency: 32,
});
