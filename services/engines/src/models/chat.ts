import type { CallSpan, ModelChoice, Price } from "@runassay/core";
import type { JSONSchema7, ProviderMetadata } from "ai";

export interface Member extends ModelChoice {
  /** Sent only if given. */
  temperature?: number | undefined;
  maxOutputTokens?: number | undefined;
  price?: Price | undefined;
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote it: meant to be JSON, and not checked. */
  input: string;
  /** What the provider wants back with the call, such as Gemini's thought signature. */
  metadata?: ProviderMetadata | undefined;
  /** On a reply's first call: the reasoning that led to it. Anthropic, DeepSeek and OpenAI want it back. */
  reasoning?: Reasoning[] | undefined;
}

export interface Reasoning {
  text: string;
  metadata?: ProviderMetadata | undefined;
}

export type Message =
  | { role: "system" | "user"; text: string }
  | { role: "assistant"; text: string; toolCalls?: ToolCall[] }
  | { role: "tool"; call: ToolCall; text: string };

export interface Chat {
  messages: Message[];
  tools?: { name: string; description: string; inputSchema: JSONSchema7 }[];
  toolChoice?: "auto" | "required";
}

/** Only a `complete` reply is an answer. Any other has an `error` that says why not. */
export interface Reply extends CallSpan {
  /** Without the model's reasoning. */
  text: string;
  toolCalls: ToolCall[];
}

export function spanOf({ text: _text, toolCalls: _toolCalls, ...span }: Reply): CallSpan {
  return span;
}

/** A guess that errs high for English: three bytes a token, which is one Chinese or Korean character. */
function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 3);
}

export function estimateInputTokens({ messages, tools }: Chat): number {
  const texts = [...messages.map(({ text }) => text), tools ? JSON.stringify(tools) : ""];
  return texts.reduce((sum, text) => sum + estimateTokens(text), 4 * messages.length);
}
