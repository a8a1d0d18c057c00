import { localhostAllowedHostnames, originValidationResponse } from "@modelcontextprotocol/server";
import { RunassayError } from "@runassay/core";
import { inSpan, reportError } from "@runassay/mesh";
import { Hono, type Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Edge } from "./edge.ts";
import { mcpEndpoint } from "./mcp/server.ts";
import { bodyTooLarge, jsonBodyBytes } from "./rest/body.ts";
import { parseQuery, type Route } from "./rest/route.ts";
import { routes } from "./rest/routes.ts";
import { tenantApi } from "./tenant-api.ts";

function refuse(http: Context, { code, message, httpStatus }: RunassayError): Response {
  if (code === "UNAUTHENTICATED") http.header("WWW-Authenticate", "Bearer");
  return http.json({ error: { code, message } }, httpStatus);
}

const limitJson = bodyLimit({ maxSize: jsonBodyBytes, onError: (http) => refuse(http, bodyTooLarge()) });

/** Makes a handler that runs in a span of the caller's trace, with the caller's tenant. */
function guarded(
  edge: Edge,
  { span, open }: { span: string; open?: boolean | undefined },
  handle: (http: Context, tenant: string) => Promise<Response>,
): (http: Context) => Promise<Response> {
  return (http) =>
    inSpan(span, { traceparent: http.req.header("traceparent") }, async () => {
      try {
        const response = await handle(http, open ? "" : await edge.keys.authenticate(http.req.header("authorization")));
        edge.log.debug({ route: span, status: response.status }, "answered");
        return response;
      } catch (cause) {
        return refuse(http, http.req.raw.signal.aborted ? RunassayError.from(cause) : reportError(edge.log, cause));
      }
    });
}

async function serveRoute(edge: Edge, route: Route, http: Context, tenant: string): Promise<Response> {
  const tooLarge = typeof route.body === "object" && (await limitJson(http, () => Promise.resolve()));
  if (tooLarge) return tooLarge;
  const reply = await route.handle({
    api: tenantApi(edge.backend, tenant),
    edge,
    http,
    query: parseQuery(route, http),
    param: (name) => http.req.param(name) ?? "",
    signal: http.req.raw.signal,
  });
  return reply instanceof Response ? reply : Response.json(reply);
}

export function createApp(edge: Edge): Hono {
  const app = new Hono({ strict: false });
  app.get("/healthz", (http) => http.json({ status: "ok" }));
  app.get("/openapi.json", async (http) => http.json((await import("./rest/openapi.ts")).openApiDocument()));

  for (const route of routes) {
    const path = route.path.replace(/{(\w+)}/g, (_, name: string) =>
      name === route.slashesIn ? `:${name}{.+}` : `:${name}`,
    );
    const span = `${route.method.toUpperCase()} ${route.path}`;
    app.on(
      route.method,
      path,
      guarded(edge, { span, open: route.public }, (http, tenant) => serveRoute(edge, route, http, tenant)),
    );
  }

  const mcp = mcpEndpoint(edge);
  const origins = [new URL(edge.publicUrl).hostname, ...localhostAllowedHostnames()];
  app.all(
    "/mcp",
    guarded(
      edge,
      { span: "MCP" },
      async ({ req }, tenant) => originValidationResponse(req.raw, origins) ?? mcp(req.raw, tenant),
    ),
  );

  app.notFound((http) =>
    refuse(http, new RunassayError("NOT_FOUND", "There is no such route. /openapi.json lists them.")),
  );
  return app;
}
