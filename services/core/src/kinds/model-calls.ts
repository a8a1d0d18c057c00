import * as z from "zod";
import { limits } from "../limits.ts";

export const Budget = z
  .strictObject({
    maxTokens: z.int().min(1).optional().describe("Input and output together."),
    maxCalls: z.int().min(1).max(limits.modelCalls).optional().describe("Model calls. A retry is not another call."),
    maxCostUsd: z.number().positive().optional().describe("Needs every model's price."),
    maxSeconds: z
      .number()
      .positive()
      .max(limits.modelSeconds)
      .optional()
      .describe("For all model calls. By default, 1800."),
  })
  .describe("Limits that are checked before each model call.");
export type Budget = z.output<typeof Budget>;

export const defaultBudgetSeconds = 1800;

export const Price = z
  .strictObject({
    input: z.number().min(0).describe("For what the model reads."),
    output: z.number().min(0).describe("For what it writes."),
  })
  .describe("US dollars for a million tokens.");
export type Price = z.output<typeof Price>;

export function costUsd(
  price: Price | undefined,
  tokens: { inputTokens: number; outputTokens: number },
): number | null {
  return price ? (price.input * tokens.inputTokens + price.output * tokens.outputTokens) / 1e6 : null;
}

export const ModelUsage = z.strictObject({
  calls: z.int(),
  inputTokens: z.int(),
  outputTokens: z.int(),
  costUsd: z.number().nullable().describe("Null if a model has no price."),
});
export type ModelUsage = z.output<typeof ModelUsage>;

export const ReplyStatus = z.enum(["complete", "truncated", "refused", "empty", "failed"]);
export type ReplyStatus = z.output<typeof ReplyStatus>;

/** One model call, without its prompt, text or reasoning. */
export const CallSpan = z.strictObject({
  id: z.string().describe("The call's place in the run."),
  provider: z.string(),
  model: z.string(),
  status: ReplyStatus,
  stopReason: z.string().optional().describe("In the provider's words."),
  error: z.strictObject({ code: z.string(), message: z.string() }).optional(),
  attempts: z.int().describe("Requests sent. 0 if the call was never made."),
  dropped: z.array(z.string()).optional().describe("Parameters that the model refused."),
  inputTokens: z.int(),
  outputTokens: z.int(),
  tokensEstimated: z.boolean().optional().describe("The provider gave no count."),
  startedAt: z.string(),
  durationMs: z.number(),
  replayed: z.boolean().optional().describe("An earlier attempt at the run made the call, and stored its reply."),
});
export type CallSpan = z.output<typeof CallSpan>;
