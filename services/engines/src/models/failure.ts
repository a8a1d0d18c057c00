import { retryAfterMs } from "@runassay/mesh";
import * as z from "zod";

/** Why one request gave no reply. */
export interface Failure {
  code:
    | "MODEL_KEY_REFUSED"
    | "MODEL_BILLING"
    | "MODEL_RATE_LIMITED"
    | "MODEL_UNAVAILABLE"
    | "MODEL_REFUSED"
    | "MODEL_REQUEST_REFUSED";
  /** The provider's words. They may hold the key. */
  message: string;
  retryable: boolean;
  /** The least wait that the provider asked for. */
  waitMs?: number | undefined;
}

const Text = z.string().optional().catch(undefined);
const Described = z.object({
  message: Text,
  type: Text,
  param: Text,
  code: z.union([z.string(), z.number()]).optional().catch(undefined),
  statusCode: z.number().optional().catch(undefined),
  details: z
    .array(z.object({ retryDelay: Text }))
    .optional()
    .catch(undefined),
});

/** Gemini sends no header, and gives its wait among the error's details, as "38s". */
function retryDelayMs({ details }: z.output<typeof Described>): number | undefined {
  return 1000 * Number.parseFloat(details?.find(({ retryDelay }) => retryDelay)?.retryDelay ?? "") || undefined;
}

const billing =
  /insufficient_quota|billing_(error|hard_limit)|credit balance|spend(ing)?[ _-](cap|limit)|usage[ _]limit/i;

/** An error inside a 200 reply carries its own status, or only a name. One with neither is taken for a passing fault. */
function statusWithin({ code, statusCode }: z.output<typeof Described>, words: string): number {
  const stated = [Number(code), statusCode ?? 0].find((status) => status >= 400 && status < 600);
  if (stated) return stated;
  if (/rate_limit/.test(words)) return 429;
  return /invalid_request|content_filter|functionality not supported/.test(words) ? 400 : 502;
}

/** Classes a provider's error, whether it came as an HTTP status, in a 200 body or in the middle of a stream. */
export function failureOf(error: unknown, response?: Pick<Response, "status" | "headers">): Failure {
  const described = Described.safeParse(error).data ?? { message: typeof error === "string" ? error : undefined };
  const words = [described.code, described.type, described.param, described.message].filter(Boolean).join(" ");
  const hasStatus = response && response.status >= 300;
  const status = hasStatus ? response.status : statusWithin(described, words);
  const cause = error instanceof Error && error.cause instanceof Error ? ` (${error.cause.message})` : "";
  const message = `${hasStatus ? `HTTP ${status} ` : ""}${words}${cause}`.trim();
  const waitMs = retryAfterMs(response?.headers) ?? retryDelayMs(described);
  const final = (code: Failure["code"]): Failure => ({ code, message, retryable: false });

  // OpenRouter's 402 passes by itself only when it says how soon.
  if (status === 402) return { code: "MODEL_BILLING", message, retryable: waitMs !== undefined, waitMs };
  if (billing.test(words)) return final("MODEL_BILLING");
  if (status === 429) return { code: "MODEL_RATE_LIMITED", message, retryable: true, waitMs };
  if (status === 408 || status >= 500) return { code: "MODEL_UNAVAILABLE", message, retryable: true, waitMs };
  // OpenRouter's moderation answers 403, and Gemini and xAI answer a wrong key with 400.
  if (/content_filter|was flagged/.test(words)) return final("MODEL_REFUSED");
  const wrongKey = status === 401 || status === 403 || /API key not valid|Incorrect API key/.test(words);
  return final(wrongKey ? "MODEL_KEY_REFUSED" : "MODEL_REQUEST_REFUSED");
}
