import { ensureServer } from "../local/detached-server.ts";
import { homeFolder } from "../local/home.ts";
import { bridgeStdio } from "../mcp/stdio.ts";
import { remoteServer } from "../remote.ts";

export async function mcp({ toolsets }: { toolsets?: string }): Promise<void> {
  const remote = remoteServer();
  // Calls that come together share one look for the server, and so start at most one.
  let looking: ReturnType<typeof ensureServer> | undefined;
  const local = (): ReturnType<typeof ensureServer> =>
    (looking ??= ensureServer(homeFolder()).finally(() => (looking = undefined)));
  await bridgeStdio(async () => remote ?? local(), toolsets);
}
