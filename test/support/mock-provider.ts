import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";

export interface ProviderRequest {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
  model: string;
  /** The text of all its messages. */
  prompt: string;
  /** Aborts if the caller hangs up. */
  signal: AbortSignal;
}

export interface ChatReply {
  text?: string;
  /** `input` is sent as JSON, unless it is a string already. */
  toolCalls?: { name: string; input: unknown }[];
  finishReason?: string;
  usage?: { prompt_tokens: number; completion_tokens: number };
}

/** A string or a ChatReply is sent as Chat Completions, streamed if the request asks. A Response is sent as it is. */
export type Script = (request: ProviderRequest) => ScriptReply | Promise<ScriptReply>;
type ScriptReply = string | ChatReply | Response;

/** Server-sent events, each a JSON value or, if a string, a line as it is. */
export function eventStream(events: unknown[]) {
  const lines = events.map((event) => (typeof event === "string" ? event : `data: ${JSON.stringify(event)}`));
  return new Response(`${lines.join("\n\n")}\n\n`, { headers: { "content-type": "text/event-stream" } });
}

let toolCallsMade = 0;

function completion({ body, prompt }: ProviderRequest, { text = "", toolCalls, finishReason, usage }: ChatReply) {
  const tool_calls = toolCalls?.map(({ name, input }, index) => ({
    index,
    id: `call_${toolCallsMade++}`,
    type: "function",
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
  }));
  const message = { role: "assistant", content: text, tool_calls };
  const finish_reason = finishReason ?? (toolCalls ? "tool_calls" : "stop");
  usage ??= { prompt_tokens: Math.ceil(prompt.length / 4), completion_tokens: Math.ceil(text.length / 4) };
  if (!body.stream) return Response.json({ choices: [{ index: 0, message, finish_reason }], usage });
  return eventStream([
    { choices: [{ index: 0, delta: message }] },
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
    "data: [DONE]",
  ]);
}

const textOf = (content: any): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");

/** A model provider over HTTP, by default on loopback. Assign to `script` to change its answers. */
export async function startMockProvider(script: Script, { record = true, host = "127.0.0.1" } = {}) {
  const server = createServer((incoming, outgoing) => {
    const hungUp = new AbortController();
    outgoing.on("close", () => outgoing.writableEnded || hungUp.abort());
    async function answer() {
      const body = JSON.parse(await readText(incoming));
      const prompt = (body.messages ?? []).map(({ content }: any) => textOf(content)).join("\n");
      const { url: path = "", headers } = incoming;
      const request = { path, headers, body, model: body.model, prompt, signal: hungUp.signal };
      if (record) provider.requests.push(request);
      const reply = await provider.script(request);
      const response =
        reply instanceof Response ? reply : completion(request, typeof reply === "string" ? { text: reply } : reply);
      outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text());
    }
    answer().catch((error) => outgoing.writeHead(400).end(`The mock's script failed: ${error}`));
  }).listen(0, host);
  await once(server, "listening");
  const url = `http://${host}:${(server.address() as AddressInfo).port}/v1`;
  const key = "sk-mock-7f3a9c1e5b2d4860";
  const provider = {
    url,
    key,
    script,
    requests: [] as ProviderRequest[],
    /** Makes this the provider `openai` of a local command, a server or `openLocal`. */
    env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: key },
    /** What a caller sends to a server that has OPENAI_BASE_URL. */
    headers: { "x-provider": "openai", "x-provider-model": "mock", "x-provider-key": key },
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
  return provider;
}
