import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { limits, providerHeaders } from "@runassay/core";
import type { ClientOptions } from "@runassay/edge/client-transport";
import { callerCredentials, checkProviderEnv, localBridgeHeaders } from "@runassay/edge/provider-env";
import { mcpAddress } from "./address.ts";
import { bridge } from "./bridge.ts";

/** The tools whose runs call a model. No other call carries the provider's key, or runs the key command. */
const modelTools = new Set(["run_task", "ask"]);

/** Only the data folder's own server says whether it is `detached`. */
type Server = ClientOptions & { detached?: boolean };

async function modelHeaders({ detached }: Server): Promise<Record<string, string>> {
  if (detached !== undefined) return localBridgeHeaders(process.env, detached);
  return providerHeaders(await callerCredentials(process.env));
}

/** Bridges standard input and output to a server, until the input ends. */
export async function bridgeStdio(locate: () => Promise<Server>, toolsets: string | undefined): Promise<void> {
  checkProviderEnv(process.env);
  const client = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: limits.jsonBodyBytes });
  await bridge(client, async (tool) => {
    const server = await locate();
    const { url, key } = server;
    const model = modelTools.has(tool ?? "") ? await modelHeaders(server) : {};
    const headers = { ...model, ...(key && { authorization: `Bearer ${key}` }) };
    return { url: mcpAddress(url, toolsets), headers };
  });
}
