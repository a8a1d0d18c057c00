import { limits } from "@runassay/core";
import { simulateStreamingMiddleware, wrapLanguageModel } from "ai";
import { callOptions, jsonObject, type CallOptions, type Request } from "./call-options.ts";
import type { Reasoning, ToolCall } from "./chat.ts";
import { sdkModel, type Endpoint, type SdkModel } from "./endpoint.ts";
import { failureOf, type Failure } from "./failure.ts";

type Stream = Awaited<ReturnType<SdkModel["doStream"]>>["stream"];

export interface Received {
  text: string;
  toolCalls: ToolCall[];
  finish: string;
  stopReason?: string | undefined;
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
  /** All that the model wrote, reasoning included. */
  writtenBytes: number;
  /** The SDK knew that the model takes no temperature, and sent none. */
  ignoredTemperature?: boolean;
}

/** Stop reasons by which a server says that it gave up. The SDK classes them as it does any that it doesn't know. */
const gaveUp = /^(error|abort(ed)?|insufficient_system_resource|OTHER)$/;

async function gather(stream: Stream): Promise<Received | Failure> {
  const received: Received = { text: "", toolCalls: [], finish: "error", writtenBytes: 0 };
  const reasoning = new Map<string, Reasoning>();
  for await (const part of stream) {
    if (part.type === "error") return failureOf(part.error);
    if ("delta" in part) received.writtenBytes += Buffer.byteLength(part.delta);
    if (received.writtenBytes > limits.modelReplyBytes) return { ...received, finish: "length" };
    if (part.type === "text-delta") received.text += part.delta;
    if (part.type === "stream-start") {
      received.ignoredTemperature = part.warnings.some((each) => "feature" in each && each.feature === "temperature");
    }
    if (part.type === "reasoning-start" || part.type === "reasoning-delta" || part.type === "reasoning-end") {
      const { text = "", metadata } = reasoning.get(part.id) ?? {};
      const more = "delta" in part ? part.delta : "";
      reasoning.set(part.id, { text: text + more, metadata: part.providerMetadata ?? metadata });
    }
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
  if (received.toolCalls[0] && reasoning.size > 0) received.toolCalls[0].reasoning = [...reasoning.values()];
  if (received.finish !== "error" && !gaveUp.test(received.stopReason ?? "")) return received;
  return failureOf(`The reply broke off (${received.stopReason ?? "no finish reason"}).`);
}

async function whole(model: SdkModel, options: CallOptions): Promise<Stream> {
  return (await wrapLanguageModel({ model, middleware: simulateStreamingMiddleware() }).doStream(options)).stream;
}

/**
 * Sends one request. It asks for a stream, so that no proxy times out a long reply and an abort stops
 * the spending, but takes a whole reply too, since some servers give one regardless.
 */
export async function send(endpoint: Endpoint, request: Request): Promise<Received | Failure> {
  const options = callOptions(endpoint, request);
  const streams = !request.dropped.has("stream");
  const modelOver = (over: typeof fetch): Promise<SdkModel> => sdkModel(endpoint, request.dropped, over);
  let failure: Failure | undefined;
  let unstreamed: Response | undefined;

  const inspect: typeof fetch = async (url, init) => {
    // A redirect would carry the key to an address that the administrator never chose.
    const response = await fetch(url, { ...init, redirect: "manual" });
    // Codex names no type for its stream.
    const isStream =
      response.headers.get("content-type")?.includes("event-stream") ?? endpoint.provider === "openai_codex";
    if (response.ok && isStream) return response;
    const text = await response.text();
    const body = jsonObject(text);
    if (!response.ok || !body || body.error) failure = failureOf(body?.error ?? text, response);
    else if (!streams) return Response.json(body);
    else unstreamed = Response.json(body);
    throw new Error("not a stream");
  };

  async function open(): Promise<Stream> {
    if (!streams) return whole(await modelOver(inspect), options);
    try {
      return (await (await modelOver(inspect)).doStream(options)).stream;
    } catch (error) {
      const held = unstreamed;
      if (!held) throw error;
      return whole(await modelOver(() => Promise.resolve(held)), options);
    }
  }

  return open()
    .then(gather)
    .catch((error: unknown) => failure ?? failureOf(error));
}
