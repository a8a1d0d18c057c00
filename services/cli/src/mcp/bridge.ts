import {
  isJSONRPCErrorResponse,
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResultResponse,
  StreamableHTTPClientTransport,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
  type Transport,
} from "@modelcontextprotocol/client";
import { messageOf, RunassayError } from "@runassay/core";
import { failureOf, unreachable } from "@runassay/edge/client-transport";

/** Where to send the next message, given the tool that it calls. A local server may have been replaced since the last. */
export type Locate = (tool: string | undefined) => Promise<{ url: URL; headers: Record<string, string> }>;

const internalError = -32_603;

/** Says in words why a request got no further. The protocol's own refusals go on to the client, which may act on them. */
async function plainFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const { origin } = new URL(url);
  // Picking up a broken stream submits nothing.
  const headers = [...new Headers(init?.headers)].filter(
    ([name]) => init?.method === "POST" || !name.startsWith("x-provider"),
  );
  // A redirect would take a provider's key along.
  const response = await fetch(url, { ...init, headers, redirect: "manual" }).catch((cause: unknown) => {
    throw unreachable(origin, cause);
  });
  if (response.ok || (await response.clone().text()).includes('"jsonrpc"')) return response;
  throw await failureOf(response, origin);
}

/** Carries MCP messages between a client's transport and a server's HTTP endpoint, until the client leaves. */
export async function bridge(client: Transport, locate: Locate): Promise<void> {
  const pending = new Map<RequestId, AbortController>();
  let protocolVersion: string | undefined;

  function toClient(message: JSONRPCMessage): void {
    if (isJSONRPCResultResponse(message) && typeof message.result.protocolVersion === "string") {
      protocolVersion = message.result.protocolVersion;
    }
    const answered = isJSONRPCResultResponse(message) || isJSONRPCErrorResponse(message) ? message.id : undefined;
    if (answered !== undefined) pending.delete(answered);
    client.send(message).catch(() => client.close());
  }

  function fail({ id, method }: JSONRPCRequest, error: unknown): void {
    if (!pending.has(id)) return;
    const words = messageOf(error);
    const message = error instanceof RunassayError ? `${error.code}: ${words}` : words;
    // A model reads a tool's error, where a protocol error may never reach it.
    const failure = { resultType: "complete", isError: true, content: [{ type: "text", text: message }] };
    const outcome = method === "tools/call" ? { result: failure } : { error: { code: internalError, message } };
    toClient({ jsonrpc: "2.0", id, ...outcome });
  }

  async function forward(request: JSONRPCRequest, requestSignal: AbortSignal): Promise<void> {
    const { url, headers } = await locate(request.method === "tools/call" ? String(request.params?.name) : undefined);
    const options = { protocolVersion, requestInit: { headers }, fetch: plainFetch };
    const server = Object.assign(new StreamableHTTPClientTransport(url, options), { onmessage: toClient });
    const broken = "The connection to runassay broke. A submitted run goes on: find it with list_runs, then get_run.";
    // Started, it picks up a broken stream where the revision allows.
    await server.start();
    await server.send(request, {
      requestSignal,
      onRequestStreamEnd: () => fail(request, new RunassayError("UNAVAILABLE", broken)),
    });
  }

  // The server keeps no session, so of all else that a client sends, only a cancel means anything.
  function fromClient(message: JSONRPCMessage): void {
    if (isJSONRPCRequest(message)) {
      const abort = new AbortController();
      pending.set(message.id, abort);
      forward(message, abort.signal).catch((error: unknown) => fail(message, error));
    } else if (isJSONRPCNotification(message) && message.method === "notifications/cancelled") {
      const id = message.params?.requestId;
      if (typeof id !== "string" && typeof id !== "number") return;
      pending.get(id)?.abort();
      pending.delete(id);
    }
  }

  const closed = new Promise((onclose) => Object.assign(client, { onmessage: fromClient, onclose }));
  await client.start();
  await closed;
  for (const abort of pending.values()) abort.abort();
  pending.clear();
}
