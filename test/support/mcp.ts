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
