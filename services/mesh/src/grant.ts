import { createHmac, timingSafeEqual } from "node:crypto";
import { RunassayError } from "@runassay/core";
import { trustedJson } from "./json.ts";
import type { Call } from "./rpc/contract.ts";

/** What the holder of a lease may reach. It may also store blobs for the tenant. */
export interface Grant {
  tenant: string;
  digests: string[];
  collections: string[];
  expiresAt: number;
}

function mac(key: Uint8Array, body: string): Buffer {
  return createHmac("sha256", key).update(body).digest();
}

export function issueGrant(key: Uint8Array, grant: Grant): string {
  const body = Buffer.from(JSON.stringify(grant)).toString("base64url");
  return `${body}.${mac(key, body).toString("base64url")}`;
}

function openGrant(key: Uint8Array, token: string): Grant {
  const [body = "", signature = ""] = token.split(".");
  const [shown, right] = [Buffer.from(signature, "base64url"), mac(key, body)];
  if (shown.length !== right.length || !timingSafeEqual(shown, right)) {
    throw new RunassayError("UNAUTHENTICATED", "The grant was not issued here.");
  }
  const grant = trustedJson<Grant>(Buffer.from(body, "base64url").toString());
  if (grant.expiresAt < Date.now()) throw new RunassayError("UNAUTHENTICATED", "The grant has expired.");
  return grant;
}

/** Whose data a request is for. A service may name any tenant; an engine needs a grant that `covers` the request. */
export function tenantOf(
  request: { tenant?: string | undefined; grant?: string | undefined },
  { key, call, covers }: { key: Uint8Array; call: Call | undefined; covers: (grant: Grant) => boolean },
): string {
  if (request.grant) {
    const grant = openGrant(key, request.grant);
    if (!covers(grant)) throw new RunassayError("FORBIDDEN", "The run's grant does not cover this.");
    return grant.tenant;
  }
  const fromEngine = call?.caller !== undefined && call.caller.service === undefined;
  if (fromEngine || !request.tenant) throw new RunassayError("UNAUTHENTICATED", "The call carries no grant.");
  return request.tenant;
}
