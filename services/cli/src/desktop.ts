// The entry of the .mcpb bundle: the bridge alone, since Claude Desktop brings a Node of its own.
// That may be as old as 20, so the bridge keeps to what 20 has.
import { messageOf } from "@runassay/core";
import { bridgeStdio } from "./mcp/stdio.ts";
import { remoteServer } from "./remote.ts";

// A host leaves the placeholder in place of a setting that the user skipped.
for (const [name, value] of Object.entries(process.env)) {
  if (value?.startsWith("${user_config.")) delete process.env[name];
}

try {
  const server = remoteServer();
  if (!server) throw new Error("Set the server's address in the extension's settings.");
  await bridgeStdio(async () => server, process.env.RUNASSAY_TOOLSETS || undefined);
} catch (error) {
  console.error(`runassay: ${messageOf(error)}`);
  process.exitCode = 2;
}
