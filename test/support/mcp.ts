// Tests have no tsconfig, and without this the linter does not know Symbol.asyncDispose.
/// <reference lib="esnext.disposable" />
import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";

/** The official client, speaking 2026-07-28 unless `mode` is "legacy". */
export async function connectMcp(transport: Transport, mode: "auto" | "legacy" = "auto") {
  const client = new Client({ name: "test", version: "0" }, mode === "auto" ? { versionNegotiation: { mode } } : {});
  await client.connect(transport);
  return {
    client,
    /** A tool's structured result. A tool error throws. */
    async call(name: string, args: Record<string, unknown> = {}): Promise<any> {
      const result = await client.callTool({ name, arguments: args });
      if (result.isError) throw new Error(JSON.stringify(result.content));
      return result.structuredContent;
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}

export function httpTransport(url: string, key: string, headers: Record<string, string> = {}) {
  return new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers: { authorization: `Bearer ${key}`, ...headers } },
  });
}

/** One request in the 2026 revision, with no client in between. */
export function postMcp(
  url: string,
  key: string,
  method: string,
  params: Record<string, any> = {},
  { capabilities = {}, headers = {}, signal }: { capabilities?: object; headers?: object; signal?: AbortSignal } = {},
) {
  const name = params.name ?? params.uri ?? params.taskId;
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "test", version: "0" },
    "io.modelcontextprotocol/clientCapabilities": capabilities,
    ...params._meta,
  };
  return fetch(url, {
    method: "POST",
    signal,
    headers: {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": method,
      ...headers,
      ...(name && { "mcp-name": name }),
      ...(key && { authorization: `Bearer ${key}` }),
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } }),
  });
}
