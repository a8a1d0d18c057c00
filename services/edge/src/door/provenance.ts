import { isIP } from "node:net";
import { RunassayError } from "@runassay/core";
import type { Edge, Http } from "../edge.ts";

const loopback = new Set(["localhost", "127.0.0.1", "[::1]"]);

/** Refuses a name that is not ours, which is how a page that has rebound its DNS name arrives. An address can't be rebound. */
export function checkHost({ publicUrl, settings }: Edge, http: Http): void {
  const host = URL.parse(`http://${http.env.incoming.headers.host ?? ""}`)?.hostname ?? "";
  if (isIP(host) || loopback.has(host) || host.startsWith("[") || settings.allowedHosts.includes(host)) return;
  if (host === new URL(publicUrl).hostname) return;
  throw new RunassayError(
    "FORBIDDEN",
    `This server answers at ${publicUrl}. To use another name, add it to RUNASSAY_ALLOWED_HOSTS.`,
  );
}

/** Whether one of our own pages made the request. Another port of the same host is not ours. */
function isFromOwnPage({ publicUrl }: Edge, http: Http): boolean {
  const { origin, host = "" } = http.env.incoming.headers;
  return origin === publicUrl || (publicUrl.startsWith("http:") && origin === `http://${host}`);
}

/** Refuses a foreign page. Pages on the caller's own machine, such as an MCP inspector's, may come with a key. */
export function checkOrigin(edge: Edge, http: Http): void {
  const { origin } = http.env.incoming.headers;
  if (origin === undefined || isFromOwnPage(edge, http) || edge.settings.allowedOrigins.includes(origin)) return;
  if (loopback.has(URL.parse(origin)?.hostname ?? "")) return;
  throw new RunassayError("FORBIDDEN", "Pages of that origin may not call. Add it to RUNASSAY_ALLOWED_ORIGINS.");
}

/** Guards what uses or sets the session cookie against forgery. Browsers name the origin of all but reads. */
export function requireOwnPage(edge: Edge, http: Http, { orNoPage }: { orNoPage: boolean }): void {
  if (isFromOwnPage(edge, http) || (orNoPage && http.env.incoming.headers.origin === undefined)) return;
  throw new RunassayError("FORBIDDEN", `A session serves only pages of ${edge.publicUrl}. Others use an API key.`);
}

/** The caller's address, as the outermost of our own proxies saw it. An IPv6 caller has a whole /64 to choose from. */
export function addressOf({ settings }: Edge, http: Http): string {
  const chain = [...(http.req.header("x-forwarded-for")?.split(",") ?? []), http.env.incoming.socket.remoteAddress];
  const address = chain[Math.max(0, chain.length - 1 - settings.proxyHops)]?.trim() ?? "";
  if (isIP(address) !== 6 || address.includes(".")) return address.slice(0, 64);
  const [head = [], tail = []] = address.split("::").map((part) => part.split(":").filter(Boolean));
  return [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail].slice(0, 4).join(":");
}
