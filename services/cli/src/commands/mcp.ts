import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { limits } from "@runassay/core";
import { ensureServer } from "../local/detached-server.ts";
import { homeFolder } from "../local/home.ts";
import { bridge } from "../mcp/bridge.ts";
import { remoteServer } from "../session.ts";

export async function mcp({ toolsets }: { toolsets?: string }): Promise<void> {
  const remote = remoteServer();
  // Calls that come together share one look for the server, and so start at most one.
  let looking: ReturnType<typeof ensureServer> | undefined;
  const local = (): ReturnType<typeof ensureServer> =>
    (looking ??= ensureServer(homeFolder()).finally(() => (looking = undefined)));

  const client = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: 2 * limits.specBytes });
  await bridge(client, async () => {
    const server = remote ?? (await local());
    const url = new URL(server.url);
    url.pathname = url.pathname.replace(/\/*(mcp\/*)?$/, "/mcp");
    if (toolsets) url.searchParams.set("toolsets", toolsets);
    return { url, key: server.key };
  });
}
