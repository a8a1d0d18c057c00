import type { Credentials, ReplyStatus } from "@runassay/core";
import type { Reply } from "./chat.ts";
import type { Failure } from "./failure.ts";
import type { Received } from "./request.ts";

export type Content = Pick<Reply, "status" | "text" | "toolCalls" | "stopReason" | "error">;

/** A shorter key is a placeholder, such as "EMPTY" or "ollama", and may well be a word of an answer. */
const shortestSecret = 8;

export function redactor(credentials: Credentials): (text: string) => string {
  const secrets = Object.entries(credentials)
    .filter(([name, value]) => /_(KEY|ACCOUNT_ID)$/.test(name) && value.length >= shortestSecret)
    .flatMap(([, value]) => [value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1)]);
  return (text) => secrets.reduce((redacted, secret) => redacted.replaceAll(secret, "[redacted]"), text);
}

/** Some servers leave a model's reasoning at the head of its text; a template may have supplied the opening tag. */
function withoutReasoning(text: string): string {
  const [opens, close] = [/^\s*<(think|thinking|reasoning)>/i.test(text), /<\/(think|thinking|reasoning)>/i.exec(text)];
  if (!close) return opens ? "" : text;
  const isQuoted = !opens && text.slice(0, close.index).includes(`<${close[1]}>`);
  return isQuoted ? text : text.slice(close.index + close[0].length).trimStart();
}

const shortfalls = {
  truncated: ["MODEL_TRUNCATED", "The reply was cut at its token limit. Raise maxOutputTokens, or the budget."],
  refused: ["MODEL_REFUSED", "The model or its content filter refused."],
  empty: ["MODEL_EMPTY", "The model answered with nothing."],
} as const;

function statusOf({ finish, stopReason, toolCalls }: Received, text: string): Exclude<ReplyStatus, "failed"> {
  if (finish === "content-filter") return "refused";
  if (finish === "length" || finish === "interrupted" || /^(pause_turn|model_length)$/.test(stopReason ?? ""))
    return "truncated";
  return text.trim() || toolCalls.length > 0 ? "complete" : "empty";
}

export function failed(code: string, message: string): Content {
  return { status: code === "MODEL_REFUSED" ? "refused" : "failed", text: "", toolCalls: [], error: { code, message } };
}

/** Classes what came back, and takes every secret out of it. */
export function contentOf(outcome: Received | Failure, redact: (text: string) => string): Content {
  if (!("text" in outcome)) {
    // Providers quote a refused key with its middle starred out.
    const message = redact(outcome.message).slice(0, 500);
    return failed(outcome.code, message.replace(/[\w-]*\*{3,}[\w-]*/g, "[redacted]"));
  }
  const text = redact(withoutReasoning(outcome.text));
  const toolCalls = outcome.toolCalls.map((call) => ({
    ...call,
    input: redact(call.input),
    reasoning: call.reasoning?.map((part) => ({ ...part, text: redact(part.text) })),
  }));
  const status = statusOf(outcome, text);
  const content = {
    status,
    text,
    toolCalls,
    stopReason: outcome.stopReason && redact(outcome.stopReason).slice(0, 64),
  };
  if (status === "complete") return content;
  const [code, message] = shortfalls[status];
  return { ...content, error: { code, message } };
}
