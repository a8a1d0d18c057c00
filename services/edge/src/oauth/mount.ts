import { limits } from "@runassay/core";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Hono } from "hono";
import type { Provider } from "oidc-provider";
import { scopesIn } from "../accounts/keys.ts";
import { addressOf } from "../door/provenance.ts";
import type { Edge, Http, HttpEnv } from "../edge.ts";
import { asPage } from "../pages/layout.ts";
import { limitBody } from "../rest/body.ts";
import { metadataPath, resourceMetadata, usualScopes } from "./discovery.ts";

/** A client that names no scope of ours gets what its address needs, not a refusal. */
function withScope(url: URL): string {
  const query = url.searchParams;
  if (scopesIn(query.get("scope") ?? "").length === 0) {
    const usual = usualScopes(URL.parse(query.get("resource") ?? "") ?? url);
    query.set("scope", [query.get("scope"), ...usual].filter(Boolean).join(" "));
  }
  return url.pathname + url.search;
}

/** OAuth 2.1, with the edge as its own authorization server. The library loads when the first client asks. */
export function mountOAuth(app: Hono<HttpEnv>, edge: Edge): void {
  const { protocol, host } = new URL(edge.publicUrl);
  let loading: Promise<Provider> | undefined;

  function providerFor(http: Http): Promise<Provider> {
    // All of a hosted client's users come from a few addresses.
    edge.throttle.count("OAuth requests from this address", addressOf(edge, http), limits.oauthRequestsPerMinute);
    Object.assign(http.env.incoming.headers, { "x-forwarded-proto": protocol.slice(0, -1), "x-forwarded-host": host });
    return (loading ??= import("./provider.ts").then(({ createProvider }) => createProvider(edge)));
  }

  async function handOver(http: Http): Promise<Response> {
    const { incoming, outgoing } = http.env;
    if (http.req.path === "/oauth/authorize") incoming.url = withScope(new URL(http.req.url));
    if (http.req.path === "/oauth/register") {
      edge.throttle.count("registrations from this address", addressOf(edge, http), limits.registrationsPerMinute);
    }
    await (await providerFor(http)).callback()(incoming, outgoing);
    return RESPONSE_ALREADY_SENT;
  }

  app.get(`${metadataPath}/*`, (http) => {
    const metadata = resourceMetadata(edge, new URL(http.req.url));
    return metadata ? http.json(metadata) : http.notFound();
  });
  app.on(
    ["GET", "POST"],
    "/oauth/consent/:uid",
    asPage(edge, async (http) => {
      await limitBody(http, limits.publicBodyBytes);
      const provider = await providerFor(http);
      return (await import("./consent.ts")).consent(edge, provider, http);
    }),
  );
  app.on("ALL", ["/oauth/*", "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"], handOver);
}
