import type { Scope } from "@runassay/core";
import type { Edge } from "../edge.ts";

/** All that OAuth can grant. Keys and members are never a connected client's business. */
export const grantable = ["read", "write", "full"] as const satisfies Scope[];

export const metadataPath = "/.well-known/oauth-protected-resource";

const isMcp = (path: string): boolean => /^\/mcp\/?$/.test(path);

/** What a client of this address needs. */
export function usualScopes({ searchParams }: URL): Scope[] {
  return /\bfull\b/i.test(searchParams.get("toolsets") ?? "") ? [...grantable] : ["read", "write"];
}

/** Clients compare the metadata's `resource` with the URL that the user typed, so the slash and the query travel along. */
export function resourceMetadataUrl({ publicUrl }: Edge, { pathname, search }: URL): string {
  return publicUrl + metadataPath + (isMcp(pathname) ? pathname + search.replaceAll("\\", "%5C") : "");
}

/** RFC 9728's document, for the resource that `url`, the document's own, names. */
export function resourceMetadata({ publicUrl }: Edge, url: URL): object | undefined {
  const path = url.pathname.slice(metadataPath.length);
  if (path !== "" && !isMcp(path)) return undefined;
  return {
    resource: publicUrl + path + url.search,
    resource_name: "runassay",
    authorization_servers: [publicUrl],
    scopes_supported: usualScopes(url),
    bearer_methods_supported: ["header"],
  };
}

export function isOwnResource({ publicUrl }: Edge, resource: string): boolean {
  const url = URL.parse(resource);
  return url?.origin === publicUrl && (url.pathname === "/" || isMcp(url.pathname));
}
