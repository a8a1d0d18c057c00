import { once } from "node:events";
import { createServer, type RequestListener, type Server, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import { type ErrorCode, formatBytes, limits, RunassayError } from "@runassay/core";
import { repeat } from "@runassay/mesh";
import { createApp } from "./app.ts";
import { createThrottle } from "./door/throttle.ts";
import type { Edge } from "./edge.ts";
import { createToolMetrics } from "./mcp/metrics.ts";
import { toolNamesBySet } from "./mcp/toolsets.ts";
import { forgetExpired } from "./tables.ts";

export interface Listening extends AsyncDisposable {
  /** The public address. */
  url: string;
  /** The address that it listens on. */
  direct: string;
  server: Server;
}

const drainMs = 10_000;

const busy = JSON.stringify({
  error: { code: "UNAVAILABLE", message: "The server has all the connections that it takes. Try again shortly." },
});

const tooLong = `A request's address and headers may take at most ${formatBytes(limits.headerBytes)}.`;
const unreadable: Record<string, [status: number, code: ErrorCode, message: string]> = {
  HPE_HEADER_OVERFLOW: [431, "TOO_LARGE", tooLong],
  ERR_HTTP_REQUEST_TIMEOUT: [408, "INVALID_INPUT", "The request took too long to arrive."],
};

/** Node's own answer to a request that it can't read has no body. */
function refuseUnread(error: NodeJS.ErrnoException, socket: Duplex): void {
  const [status, code, message] = unreadable[error.code ?? ""] ?? [
    400,
    "INVALID_INPUT",
    "The request is not HTTP/1.1.",
  ];
  const body = JSON.stringify({ error: { code, message } });
  const headers = `connection: close\r\ncontent-type: application/json\r\ncontent-length: ${body.length}`;
  if (socket.writable) socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`);
  socket.destroy();
}

/** Serves requests on at most so many connections. A few more are let in to hear why not; the rest are dropped. */
function serveWithin(server: Server, connections: number, handle: RequestListener): void {
  let open = 0;
  const surplus = new WeakSet<object>();
  server.maxConnections = connections + 256;
  server.on("connection", (socket) => {
    if (open >= connections) return void surplus.add(socket);
    open++;
    socket.once("close", () => open--);
  });
  server.on("request", (request, response) => {
    // A handler that serves something cacheable says so itself.
    response.setHeader("cache-control", "no-store").setHeader("x-content-type-options", "nosniff");
    if (!surplus.has(request.socket)) return handle(request, response);
    response.writeHead(503, { "content-type": "application/json", "retry-after": "1", connection: "close" }).end(busy);
  });
}

/** Serves plain HTTP. Without a `publicUrl`, callers are told the address that it listens on. */
export async function listen(
  parts: Omit<Edge, "publicUrl" | "throttle" | "toolMetrics" | "toolsets">,
  { host, port, publicUrl }: { host: string; port: number; publicUrl?: string | undefined },
): Promise<Listening> {
  // Idle connections outlast a proxy's, and an upload of the largest archive has time on a slow line.
  const server = createServer({
    keepAliveTimeout: 120_000,
    requestTimeout: 900_000,
    maxHeaderSize: limits.headerBytes,
  });
  server.on("clientError", refuseUnread);
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    throw new RunassayError("INVALID_INPUT", `Cannot listen on port ${port}: ${String(cause)}. Choose another.`);
  });
  const address = server.address();
  const direct = `http://${host.includes(":") ? `[${host}]` : host}:${typeof address === "object" ? address?.port : port}`;
  const url = new URL(publicUrl ?? direct).origin;
  const state = {
    throttle: createThrottle(),
    toolMetrics: createToolMetrics(),
    toolsets: toolNamesBySet(parts.settings.disabledKinds),
  };
  const app = createApp({ ...parts, ...state, publicUrl: url });
  // This swaps in a global Response that sends a text without making a stream of it: a tenth of a small call's cost.
  const handle = getRequestListener(app.fetch);
  serveWithin(server, parts.settings.connections, (request, response) => void handle(request, response));
  const tidying = repeat(() => forgetExpired(parts.db), { everyMs: 3_600_000, log: parts.log });
  return {
    url,
    direct,
    server,
    async [Symbol.asyncDispose]() {
      await using _tidying = tidying;
      using _idle = setInterval(() => server.closeIdleConnections(), 50);
      using _deadline = setTimeout(() => server.closeAllConnections(), drainMs);
      await server[Symbol.asyncDispose]();
    },
  };
}
