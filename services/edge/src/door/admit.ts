import { RunassayError, type Api, type Scope } from "@runassay/core";
import { callerOfAccessToken, callerOfKey, callerOfSession, type Caller } from "../accounts/callers.ts";
import type { Edge, Http } from "../edge.ts";
import { planOf } from "../settings.ts";
import { sessionCookie } from "../sign-in/cookie.ts";
import { tenantApi } from "../tenant-api.ts";
import { requireOwnPage } from "./provenance.ts";

/** A credential that is good, but not for this. */
export class MissingScope extends RunassayError {
  /** What an OAuth client should ask for next time. */
  readonly wanted: Scope[];

  constructor({ scopes }: Caller, scope: Scope) {
    super("FORBIDDEN", `This needs the scope ${scope}, and the credential has: ${scopes.join(", ") || "none"}.`);
    this.wanted = [...scopes, scope];
  }
}

export function requireScope(caller: Caller, scope: Scope): void {
  if (!caller.scopes.includes(scope)) throw new MissingScope(caller, scope);
}

async function identify(edge: Edge, http: Http, cookies: boolean): Promise<Caller> {
  const { authorization, "x-api-key": apiKey } = http.env.incoming.headers;
  if (authorization && apiKey) throw new RunassayError("INVALID_INPUT", "Send Authorization or X-API-Key, not both.");
  const token = typeof apiKey === "string" ? apiKey : /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
  if (token) {
    const caller = await (token.startsWith("rak_") ? callerOfKey : callerOfAccessToken)(edge.db, token);
    if (caller) return caller;
    const remedy = "Sign in again, or make a key with: runassay keys create";
    throw new RunassayError("UNAUTHENTICATED", `The token or API key is not known here, or has ended. ${remedy}`);
  }
  const secret = cookies && !authorization && sessionCookie(edge, http);
  const caller = secret && (await callerOfSession(edge.db, secret));
  if (!caller) {
    const remedy = "Sign in, or send an API key as Authorization: Bearer KEY; the command line reads RUNASSAY_API_KEY.";
    throw new RunassayError("UNAUTHENTICATED", `${remedy} Make one with: runassay keys create`);
  }
  requireOwnPage(edge, http, { orNoPage: http.req.method === "GET" || http.req.method === "HEAD" });
  return caller;
}

/** Counts a request against the tenant's limits, or refuses it. */
export function limitTenant({ throttle, settings }: Edge, http: Http, tenant: string): void {
  throttle.count("requests from the tenant", tenant, settings.requestsPerMinute);
  throttle.hold(tenant, settings.openRequests, http.env.outgoing);
}

/** Finds who calls, and counts the request against their tenant's limits. */
export async function admit(edge: Edge, http: Http, { cookies }: { cookies: boolean }): Promise<Caller> {
  const caller = await identify(edge, http, cookies);
  limitTenant(edge, http, caller.tenant);
  return caller;
}

/** The caller's tenant, under its plan's quota. */
export function apiFor({ backend, settings }: Edge, { tenant, plan }: Caller): Api {
  return tenantApi(backend, tenant, undefined, planOf(settings, tenant, plan).monthlyRuns ?? undefined);
}

/** Changes to runs and documents are too many for the audit table, so they go to the log. */
export function logChange({ log }: Edge, { tenant, name }: Caller, action: string, target?: unknown): void {
  log.info({ tenant, actor: name, action, target }, "audit");
}
