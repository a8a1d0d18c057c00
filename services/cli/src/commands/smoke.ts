import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { version } from "@runassay/mesh/installation";
import * as z from "zod";
import { printJson } from "../output.ts";
import { withoutSecrets } from "../redact.ts";

const coreTools = ["get_run", "list_runs", "cancel_run", "get_artifacts", "capabilities", "usage", "plan_catalog"];

const Message = z.object({
  jsonrpc: z.literal("2.0"),
  id: z.unknown().optional(),
  result: z.object({ tools: z.array(z.object({ name: z.string() })).optional() }).optional(),
  error: z.object({ message: z.string() }).optional(),
});

function messageOf(line: string): z.output<typeof Message> {
  try {
    return Message.parse(JSON.parse(line));
  } catch {
    throw new Error(`Standard output must carry only JSON-RPC, and it had: ${withoutSecrets(line).slice(0, 200)}`);
  }
}

/** Speaks by hand, since a client library passes over the stray output that breaks stricter hosts. */
async function listTools(command: string | undefined, timeoutSeconds: number): Promise<string[]> {
  const server = command
    ? spawn(command, { shell: true })
    : spawn(process.execPath, [...process.argv.slice(1, 2), "mcp"]);
  let said = "";
  server.stderr.setEncoding("utf8").on("data", (text: string) => (said = (said + text).slice(-2000)));
  server.on("error", (error) => (said = error.message)).stdin.on("error", () => undefined);
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const signal = AbortSignal.timeout(1000 * timeoutSeconds);
  const clientInfo = { name: "runassay smoke", version };
  try {
    send({ id: 1, method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo } });
    for await (const line of createInterface({ input: server.stdout, signal })) {
      const { id, result, error } = messageOf(line);
      if (error) throw new Error(error.message);
      if (id === 2) return result?.tools?.map(({ name }) => name) ?? [];
      if (id !== 1) continue;
      send({ method: "notifications/initialized" });
      send({ id: 2, method: "tools/list" });
    }
    const ending = signal.aborted ? `gave no answer in ${timeoutSeconds} s` : "ended";
    throw new Error(`The server ${ending}. ${said}`.trim());
  } finally {
    // What it started may keep the pipes open, and must not keep us.
    for (const pipe of server.stdio) pipe?.destroy();
    server.kill();
    server.unref();
  }
}

export async function smoke(options: {
  command?: string;
  timeoutSeconds: number;
  expectedTool?: string[];
}): Promise<void> {
  const report = await listTools(options.command, options.timeoutSeconds).then(
    (tools) => {
      const missing = (options.expectedTool ?? coreTools).filter((name) => !tools.includes(name));
      return { ok: missing.length === 0, tools, missing };
    },
    (error: Error) => ({ ok: false, problem: withoutSecrets(error.message) }),
  );
  printJson(report);
  if (!report.ok) process.exitCode = 1;
}
