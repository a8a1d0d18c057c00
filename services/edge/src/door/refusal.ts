import { RunassayError } from "@runassay/core";
import { reportError } from "@runassay/mesh";
import type { Edge, Http } from "../edge.ts";
import { resourceMetadataUrl, usualScopes } from "../oauth/discovery.ts";
import { MissingScope } from "./admit.ts";

/** RFC 6750's challenge. It tells an MCP client where to sign in, and what to ask for. */
function challenge(edge: Edge, http: Http, error: RunassayError): string {
  const url = new URL(http.req.url);
  const scopes = error instanceof MissingScope ? error.wanted : usualScopes(url);
  const fields = [`scope="${scopes.join(" ")}"`, `resource_metadata="${resourceMetadataUrl(edge, url)}"`];
  if (error instanceof MissingScope) fields.unshift('error="insufficient_scope"');
  else if (http.req.header("authorization")) fields.unshift('error="invalid_token"');
  return `Bearer ${fields.join(", ")}`;
}

/** The error to show. A caller's hanging up is no fault of ours, and isn't logged as one. */
export function errorToShow({ log }: Edge, cause: unknown, signal: AbortSignal): RunassayError {
  return signal.aborted ? RunassayError.from(cause) : reportError(log, cause);
}

export function refuse(edge: Edge, http: Http, cause: unknown): Response {
  const error = errorToShow(edge, cause, http.req.raw.signal);
  const { code, message } = error;
  if (code === "UNAUTHENTICATED" || error instanceof MissingScope) {
    http.header("WWW-Authenticate", challenge(edge, http, error));
  }
  if (code === "RATE_LIMITED") http.header("Retry-After", String(edge.throttle.secondsToNextMinute()));
  return http.json({ error: { code, message } }, error.httpStatus);
}
