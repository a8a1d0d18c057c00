import { limits, RunassayError } from "@runassay/core";
import { inSpan } from "@runassay/mesh";
import { Hono } from "hono";
import { cors } from "hono/cors";
import type { Caller } from "./accounts/callers.ts";
import { consolePages } from "./console.ts";
import { admit, apiFor, logChange, requireScope } from "./door/admit.ts";
import { addressOf, checkHost, checkOrigin } from "./door/provenance.ts";
import { refuse } from "./door/refusal.ts";
import type { Edge, Http, HttpEnv } from "./edge.ts";
import { mcpEndpoint } from "./mcp/endpoint.ts";
import { mountOAuth } from "./oauth/mount.ts";
import { pageHeaders } from "./pages/layout.ts";
import { limitBody } from "./rest/body.ts";
import { parseQuery, scopeOf, type Route } from "./rest/route.ts";
import { routes } from "./rest/routes.ts";
import { mountSignIn } from "./sign-in/mount.ts";

const nobody: Caller = { tenant: "", name: "", userId: null, scopes: [], credential: "key", plan: null };

/** Makes a handler that runs in a span of the caller's trace. */
function traced(edge: Edge, span: string, handle: (http: Http) => Promise<Response>): typeof handle {
  return (http) =>
    inSpan(span, { traceparent: http.req.header("traceparent") }, async () => {
      const response = await handle(http).catch((cause: unknown) => refuse(edge, http, cause));
      edge.log.debug({ route: span, status: response.status }, "answered");
      return response;
    });
}

async function serveRoute(edge: Edge, route: Route, http: Http): Promise<Response> {
  // A client turns /collections/kb/documents/.. into /collections/kb/, which would name the whole collection.
  if (route.method === "delete" && new URL(http.req.url).pathname.endsWith("/")) {
    throw new RunassayError("NOT_FOUND", 'The address of a DELETE may not end in "/". In an id, write it as %2F.');
  }
  const caller = route.public ? nobody : await admit(edge, http, { cookies: true });
  if (route.public)
    edge.throttle.count("requests from this address", addressOf(edge, http), limits.publicRequestsPerMinute);
  else requireScope(caller, scopeOf(route));
  if (typeof route.body === "object")
    await limitBody(http, route.public ? limits.publicBodyBytes : limits.jsonBodyBytes);
  const reply = await route.handle({
    api: apiFor(edge, caller),
    caller,
    edge,
    http,
    query: parseQuery(route, http),
    param: (name) => http.req.param(name) ?? "",
    signal: http.req.raw.signal,
  });
  const response = reply instanceof Response ? reply : http.json(reply);
  if (!route.public && scopeOf(route) === "write") {
    logChange(edge, caller, route.operationId, response.headers.get("location") ?? http.req.path);
  }
  return response;
}

export function createApp(edge: Edge): Hono<HttpEnv> {
  const app = new Hono<HttpEnv>({ strict: false });
  app.onError((cause, http) => refuse(edge, http, cause));
  app.notFound((http) => refuse(edge, http, new RunassayError("NOT_FOUND", "There is no such route. See /reference.")));
  app.get("/healthz", (http) => http.json({ status: "ok" }));

  app.use((http, next) => {
    checkHost(edge, http);
    checkOrigin(edge, http);
    // Postgres can't hold it, so no name of anything has one.
    if (http.req.url.includes("%00")) throw new RunassayError("INVALID_INPUT", "The address holds a NUL character.");
    return next();
  });
  const { allowedOrigins } = edge.settings;
  if (allowedOrigins.length > 0) app.use(cors({ origin: allowedOrigins, exposeHeaders: ["WWW-Authenticate"] }));

  app.all("/mcp", traced(edge, "MCP", mcpEndpoint(edge)));
  for (const route of routes) {
    const path = route.path.replace(/{(\w+)}/g, (_, name) => (name === route.slashesIn ? `:${name}{.+}` : `:${name}`));
    const span = `${route.method.toUpperCase()} ${route.path}`;
    app.on(
      route.method,
      path,
      traced(edge, span, (http) => serveRoute(edge, route, http)),
    );
  }

  let document: object | undefined;
  app.get("/openapi.json", async (http) =>
    http.json((document ??= (await import("./rest/openapi.ts")).openApiDocument())),
  );
  let reference: string | undefined;
  app.get("/reference", async (http) => {
    reference ??= String(await (await import("./pages/reference.ts")).referencePage());
    return http.html(reference, 200, pageHeaders);
  });
  app.route("/", consolePages());
  mountSignIn(app, edge);
  mountOAuth(app, edge);
  return app;
}
