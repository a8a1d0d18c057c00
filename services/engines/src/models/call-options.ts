import { jsonOrNothing, providers } from "@runassay/core";
import { version } from "@runassay/mesh";
import * as z from "zod";
import type { Chat, Message } from "./chat.ts";
import { protocolOf, type Endpoint, type SdkModel } from "./endpoint.ts";

export type CallOptions = Parameters<SdkModel["doStream"]>[0];

export interface Request extends Chat {
  temperature: number | undefined;
  maxOutputTokens: number | undefined;
  /** What this model has refused. */
  dropped: ReadonlySet<string>;
  /** The same for all of a run's calls to this model. */
  session: string;
  signal: AbortSignal;
}

const JsonObject = z.record(z.string(), z.unknown());

export function jsonObject(text: string): Record<string, unknown> | undefined {
  return JsonObject.safeParse(jsonOrNothing(text)).data;
}

function promptMessage(message: Message, { provider }: Endpoint, { dropped }: Request): CallOptions["prompt"][number] {
  const { text } = message;
  switch (message.role) {
    case "system":
      return { role: "system", content: text };
    case "user":
      return { role: "user", content: [{ type: "text", text }] };
    case "assistant": {
      const { toolCalls = [] } = message;
      const reasoning = (dropped.has("reasoning") ? [] : (toolCalls[0]?.reasoning ?? [])).map((part) => ({
        type: "reasoning" as const,
        text: part.text,
        providerOptions: part.metadata,
      }));
      const calls = toolCalls.map(({ id, name, input, metadata }) => ({
        type: "tool-call" as const,
        toolCallId: id,
        toolName: name,
        input: jsonObject(input) ?? {},
        providerOptions: metadata,
      }));
      const content = [...reasoning, ...(text ? [{ type: "text" as const, text }] : []), ...calls];
      // DeepSeek wants the field even from a turn without reasoning.
      const blank = provider === "deepseek" && reasoning.length === 0;
      return {
        role: "assistant",
        content,
        providerOptions: blank ? { openaiCompatible: { reasoning_content: "" } } : {},
      };
    }
    default: {
      const { id: toolCallId, name: toolName } = message.call;
      const output = { type: "text" as const, value: text };
      return { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output }] };
    }
  }
}

/** Codex refuses a system message, and a request without instructions. */
function responsesOptions({ messages }: Chat): Record<string, string | boolean> {
  const instructions = messages.flatMap(({ role, text }) => (role === "system" ? [text] : [])).join("\n\n");
  return { store: false, systemMessageMode: "remove", instructions: instructions || "Answer the user." };
}

/** A request in the SDK's words, without what the model has refused. */
export function callOptions(endpoint: Endpoint, request: Request): CallOptions {
  const { maxOutputTokens, dropped } = request;
  const protocol = protocolOf(endpoint, dropped);
  const { sessionHeader } = providers[endpoint.provider];
  // OpenAI's reasoning models refuse max_tokens, and older servers its successor. Each is the other's fallback.
  const newLimit =
    protocol === "azure" || (protocol === "chat" && endpoint.provider === "openai")
      ? !dropped.has("max_completion_tokens")
      : protocol === "chat" && dropped.has("max_tokens");
  const limit = newLimit ? maxOutputTokens : undefined;
  return {
    prompt: request.messages.map((message) => promptMessage(message, endpoint, request)),
    tools: request.tools?.map((tool) => ({ ...tool, type: "function" })),
    toolChoice: request.toolChoice && !dropped.has("tool_choice") ? { type: request.toolChoice } : undefined,
    temperature: dropped.has("temperature") ? undefined : request.temperature,
    maxOutputTokens: newLimit || dropped.has("max_output_tokens") ? undefined : maxOutputTokens,
    providerOptions: {
      chat: { max_completion_tokens: limit },
      openai: protocol === "responses" ? responsesOptions(request) : { maxCompletionTokens: limit },
    },
    headers: { "user-agent": `runassay/${version}`, ...(sessionHeader && { [sessionHeader]: request.session }) },
    abortSignal: request.signal,
  };
}
