import {
  isJSONRPCErrorResponse,
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResultResponse,
  StreamableHTTPClientTransport,
  type JSONRPCMessage,
  type RequestId,
  type Transport,
} from "@modelcontextprotocol/client";

/** Where to send the next message. It is asked each time, since a local server may have been replaced. */
export type Locate = () => Promise<{ url: URL; key: string | undefined }>;

const internalError = -32_603;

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

  function fail(id: RequestId, message: string): void {
    if (pending.has(id)) toClient({ jsonrpc: "2.0", id, error: { code: internalError, message } });
  }

  async function forward(message: JSONRPCMessage & { id: RequestId }, requestSignal: AbortSignal): Promise<void> {
    const { url, key } = await locate();
    const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
    const server = new StreamableHTTPClientTransport(url, { protocolVersion, requestInit: { headers } });
    Object.assign(server, { onmessage: toClient });
    await server.send(message, {
      requestSignal,
      onRequestStreamEnd: () =>
        fail(message.id, "The connection to runassay broke. A submitted run goes on: see list_runs."),
    });
  }

  // The server keeps no session, so of all else that a client sends, only a cancel means anything.
  function fromClient(message: JSONRPCMessage): void {
    if (isJSONRPCRequest(message)) {
      const abort = new AbortController();
      pending.set(message.id, abort);
      forward(message, abort.signal).catch((error: unknown) =>
        fail(message.id, error instanceof Error ? error.message : String(error)),
      );
    } else if (isJSONRPCNotification(message) && message.method === "notifications/cancelled") {
      const id = message.params?.requestId;
      if (typeof id !== "string" && typeof id !== "number") return;
      pending.get(id)?.abort();
      pending.delete(id);
    }
  }

  const closed = Promise.withResolvers<void>();
  Object.assign(client, { onmessage: fromClient, onclose: closed.resolve });
  await client.start();
  await closed.promise;
  for (const abort of pending.values()) abort.abort();
  pending.clear();
}
