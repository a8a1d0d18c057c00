import { providers } from "@runassay/core";
import { simulateStreamingMiddleware, wrapLanguageModel } from "ai";
import * as z from "zod";
import type { Chat, Message, ToolCall } from "./chat.ts";
import { sdkModel, type Endpoint, type SdkModel } from "./endpoint.ts";
import { failureOf, type Failure } from "./failure.ts";

type CallOptions = Parameters<SdkModel["doStream"]>[0];
type Stream = Awaited<ReturnType<SdkModel["doStream"]>>["stream"];

export interface Request extends Chat {
  temperature: number | undefined;
  maxOutputTokens: number | undefined;
  /** Parameters that this model has refused. */
  dropped: ReadonlySet<string>;
  signal: AbortSignal;
}

export interface Received {
  text: string;
  toolCalls: ToolCall[];
  finish: string;
  stopReason?: string | undefined;
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
  /** All that the model wrote, reasoning included. */
  writtenBytes: number;
}

/** Far above any model's output limit, and low enough for a reply to be stored. */
const replyBytes = 600_000;

function promptMessage(message: Message): CallOptions["prompt"][number] {
  const { text } = message;
  switch (message.role) {
    case "system":
      return { role: "system", content: text };
    case "user":
      return { role: "user", content: [{ type: "text", text }] };
    case "assistant": {
      const calls = (message.toolCalls ?? []).map(({ id, name, input, metadata }) => ({
        type: "tool-call" as const,
        toolCallId: id,
        toolName: name,
        input: jsonObject(input) ?? {},
        providerOptions: metadata,
      }));
      return { role: "assistant", content: [...(text ? [{ type: "text" as const, text }] : []), ...calls] };
    }
    default: {
      const { id: toolCallId, name: toolName } = message.call;
      const output = { type: "text" as const, value: text };
      return { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output }] };
    }
  }
}

const JsonObject = z.record(z.string(), z.unknown());

export function jsonObject(text: string): Record<string, unknown> | undefined {
  try {
    return JsonObject.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

function callOptions({ provider }: Endpoint, request: Request): CallOptions {
  const { maxOutputTokens, dropped } = request;
  const { protocol } = providers[provider];
  // OpenAI's reasoning models refuse max_tokens, and older servers its successor. Each is the other's fallback.
  const prefersNewLimit = provider === "openai" || protocol === "azure";
  const newLimit = prefersNewLimit ? !dropped.has("max_completion_tokens") : !protocol && dropped.has("max_tokens");
  const limit = newLimit ? maxOutputTokens : undefined;
  return {
    prompt: request.messages.map(promptMessage),
    tools: request.tools?.map((tool) => ({ ...tool, type: "function" })),
    toolChoice: request.toolChoice && { type: request.toolChoice },
    temperature: dropped.has("temperature") ? undefined : request.temperature,
    maxOutputTokens: newLimit || dropped.has("max_output_tokens") ? undefined : maxOutputTokens,
    providerOptions: {
      chat: { max_completion_tokens: limit },
      openai: protocol === "responses" ? { store: false } : { maxCompletionTokens: limit },
    },
    abortSignal: request.signal,
  };
}

async function gather(stream: Stream): Promise<Received | Failure> {
  const received: Received = { text: "", toolCalls: [], finish: "error", writtenBytes: 0 };
  for await (const part of stream) {
    if (part.type === "error") return failureOf(part.error);
    if ("delta" in part) received.writtenBytes += Buffer.byteLength(part.delta);
    if (received.writtenBytes > replyBytes) return { ...received, finish: "length" };
    if (part.type === "text-delta") received.text += part.delta;
    if (part.type === "tool-call") {
      const { toolCallId: id, toolName: name, input, providerMetadata: metadata } = part;
      received.toolCalls.push({ id, name, input, metadata });
    }
    if (part.type === "finish") {
      received.finish = part.finishReason.unified;
      received.stopReason = part.finishReason.raw;
      received.inputTokens = part.usage.inputTokens.total;
      received.outputTokens = part.usage.outputTokens.total;
    }
  }
  if (received.finish !== "error") return received;
  return failureOf(`The reply broke off (${received.stopReason ?? "no finish reason"}).`);
}

async function whole(endpoint: Endpoint, options: CallOptions, fetch: typeof globalThis.fetch): Promise<Stream> {
  const model = await sdkModel(endpoint, fetch);
  return (await wrapLanguageModel({ model, middleware: simulateStreamingMiddleware() }).doStream(options)).stream;
}

/**
 * Sends one request. It asks for a stream, so that no proxy times out a long reply and an abort stops
 * the spending, but takes a whole reply too, since some servers give one regardless.
 */
export async function send(endpoint: Endpoint, request: Request): Promise<Received | Failure> {
  const options = callOptions(endpoint, request);
  const streams = !request.dropped.has("stream");
  let failure: Failure | undefined;
  let unstreamed: Response | undefined;

  const inspect: typeof fetch = async (url, init) => {
    // A redirect would carry the key to an address that the administrator never chose.
    const response = await fetch(url, { ...init, redirect: "manual" });
    if (response.ok && response.headers.get("content-type")?.includes("event-stream")) return response;
    const text = await response.text();
    const body = jsonObject(text);
    if (!response.ok || !body || body.error) failure = failureOf(body?.error ?? body?.detail ?? text, response);
    else if (!streams) return Response.json(body);
    else unstreamed = Response.json(body);
    throw new Error("not a stream");
  };

  async function open(): Promise<Stream> {
    if (!streams) return whole(endpoint, options, inspect);
    try {
      return (await (await sdkModel(endpoint, inspect)).doStream(options)).stream;
    } catch (error) {
      const held = unstreamed;
      if (!held) throw error;
      return whole(endpoint, options, () => Promise.resolve(held));
    }
  }

  return open()
    .then(gather)
    .catch((error: unknown) => failure ?? failureOf(error));
}
