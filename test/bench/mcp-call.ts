// What `get_run` over MCP costs, with its key checked, beside an echo tool on the bare SDK. Run `make build` first.
import { serve } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";
import { createKey, startServer } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { connectMcp, httpTransport } from "../support/mcp.ts";
import { start } from "../support/processes.ts";
import { shopSpec } from "../support/shop.ts";
import { cpuMs, median } from "./lib/measure.ts";
import { atMost, table } from "./lib/report.ts";

const [rounds, callsARound, warmRounds] = [30, 50, 30];

/** The SDK's own example, with its schema built once. */
function serveEcho() {
  const Text = z.object({ text: z.string() });
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "echo", version: "0" });
    server.registerTool("echo", { inputSchema: Text }, ({ text }) => ({ content: [{ type: "text", text }] }));
    return server;
  });
  serve({ fetch: (request) => handler.fetch(request), hostname: "127.0.0.1", port: 0 }, ({ port }) =>
    console.log(`http://127.0.0.1:${port}/mcp`),
  );
}

async function measure() {
  using home = tempFolder();
  await using ours = await startServer({ home: home.path });
  await using bare = start(process.execPath, [import.meta.filename, "--echo"]);
  const [[bareUrl], key] = [await bare.printed(/http:\S+/), await createKey(home.path)];

  const rows = [];
  for (const mode of ["auto", "legacy"] as const) {
    await using toOurs = await connectMcp(httpTransport(`${ours.url}/mcp`, key), mode);
    await using toBare = await connectMcp(httpTransport(bareUrl, key), mode);
    const { id } = await toOurs.call("verify_patch", shopSpec().verify);
    await toOurs.call("get_run", { runId: id, waitSeconds: 50 });
    const sides = [
      { pid: ours.child.pid!, call: () => toOurs.call("get_run", { runId: id }) },
      { pid: bare.child.pid!, call: () => toBare.call("echo", { text: id }) },
    ].map((side) => ({ ...side, ms: [] as number[], cpu: 0 }));
    for (let round = -warmRounds; round < rounds; round++) {
      for (const side of sides) {
        if (round === 0) Object.assign(side, { ms: [], cpu: 0 });
        side.cpu -= cpuMs(side.pid);
        for (let call = 0; call < callsARound; call++) {
          const started = performance.now();
          await side.call();
          side.ms.push(performance.now() - started);
        }
        side.cpu += cpuMs(side.pid);
      }
    }
    const figures = {
      "median round trip": sides.map(({ ms }) => median(ms)),
      "server CPU a call": sides.map(({ cpu, ms }) => cpu / ms.length),
    };
    for (const [figure, [getRun, echo]] of Object.entries(figures)) {
      const revision = toOurs.client.getNegotiatedProtocolVersion();
      const { Figure, ...ratio } = atMost(`${revision}, ${figure}`, getRun / echo, 1.5, "times");
      rows.push({ Figure, "`get_run`, ms": getRun, "Echo, ms": echo, ...ratio });
    }
  }
  table(`\`get_run\` beside an echo tool: ${rounds * callsARound} calls of each, in turns`, rows);
}

if (process.argv.includes("--echo")) serveEcho();
else await measure();
