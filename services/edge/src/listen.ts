import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { RunassayError } from "@runassay/core";
import { createApp } from "./app.ts";
import type { Edge } from "./edge.ts";

export interface Listening extends AsyncDisposable {
  url: string;
  server: Server;
}

const drainMs = 10_000;

/** Serves plain HTTP. Without a `publicUrl`, callers are told the address that it listens on. */
export async function listen(
  edge: Omit<Edge, "publicUrl">,
  { host, port, publicUrl }: { host: string; port: number; publicUrl?: string | undefined },
): Promise<Listening> {
  // Idle connections outlast a proxy's, and an upload of the largest archive has time on a slow line.
  const server = createServer({ keepAliveTimeout: 120_000, requestTimeout: 900_000 });
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    throw new RunassayError("INVALID_INPUT", `Cannot listen on port ${port}: ${String(cause)}. Choose another.`);
  });
  const address = server.address();
  const url = publicUrl?.replace(/\/+$/, "") ?? `http://${host}:${typeof address === "object" ? address?.port : port}`;
  const handle = getRequestListener(createApp({ ...edge, publicUrl: url }).fetch, { overrideGlobalObjects: false });
  server.on("request", (request, response) => void handle(request, response));
  return {
    url,
    server,
    async [Symbol.asyncDispose]() {
      using _idle = setInterval(() => server.closeIdleConnections(), 50);
      using _deadline = setTimeout(() => server.closeAllConnections(), drainMs);
      await server[Symbol.asyncDispose]();
    },
  };
}
