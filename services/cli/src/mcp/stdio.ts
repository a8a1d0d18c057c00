import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { limits, providerHeaders } from "@runassay/core";
import type { ClientOptions } from "@runassay/edge/client-transport";
import { callerCredentials, checkProviderEnv } from "@runassay/edge/provider-env";
import { mcpAddress } from "./address.ts";
import { bridge } from "./bridge.ts";

/** The tools whose runs call a model. No other call carries the provider's key, or runs the key command. */
const modelTools = new Set(["run_task", "ask"]);

/** Bridges standard input and output to a server, until the input ends. */
export async function bridgeStdio(server: () => Promise<ClientOptions>, toolsets: string | undefined): Promise<void> {
  checkProviderEnv(process.env);
  const client = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: 2 * limits.specBytes });
  await bridge(client, async (tool) => {
    const credentials = modelTools.has(tool ?? "") ? await callerCredentials(process.env) : undefined;
    const { url, key } = await server();
    const headers = { ...providerHeaders(credentials), ...(key && { authorization: `Bearer ${key}` }) };
    return { url: mcpAddress(url, toolsets), headers };
  });
}
