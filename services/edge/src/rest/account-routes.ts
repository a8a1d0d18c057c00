import { ApiKey, Connection, KeyRequest, NewApiKey } from "@runassay/core";
import * as z from "zod";
import type { Caller } from "../accounts/callers.ts";
import { listConnections, revokeConnection } from "../accounts/connections.ts";
import { createKey, listKeys, revokeKey, type KeyOwner } from "../accounts/keys.ts";
import { requireScope } from "../door/admit.ts";
import { readBody } from "./body.ts";
import { defineRoute } from "./route.ts";

function keysOpenTo({ tenant, userId, scopes }: Caller): KeyOwner {
  return scopes.includes("admin") ? { tenant } : { tenant, user_id: userId };
}

export const accountRoutes = [
  defineRoute({
    method: "get",
    path: "/v1/keys",
    operationId: "listKeys",
    summary: "List your API keys or, as an administrator, all the tenant's.",
    scope: "account",
    reply: z.strictObject({ keys: z.array(ApiKey) }),
    handle: async ({ edge, caller }) => ({ keys: await listKeys(edge.db, keysOpenTo(caller)) }),
  }),
  defineRoute({
    method: "post",
    path: "/v1/keys",
    operationId: "createKey",
    summary: "Make an API key, with at most your own scopes. One made by a key ends no later than that key.",
    scope: "account",
    body: KeyRequest,
    reply: NewApiKey,
    async handle({ edge, caller, http }) {
      const request = await readBody(http, KeyRequest);
      for (const scope of request.scopes) requireScope(caller, scope);
      return createKey(edge.db, caller, request, caller.keyEndsAt);
    },
  }),
  defineRoute({
    method: "delete",
    path: "/v1/keys/{id}",
    operationId: "revokeKey",
    summary: "Revoke an API key, at once.",
    scope: "account",
    reply: ApiKey,
    handle: ({ edge, caller, param }) => revokeKey(edge.db, caller, keysOpenTo(caller), param("id")),
  }),
  defineRoute({
    method: "get",
    path: "/v1/connections",
    operationId: "listConnections",
    summary: "List the clients that you have let in by OAuth.",
    scope: "account",
    reply: z.strictObject({ connections: z.array(Connection) }),
    handle: async ({ edge, caller }) => ({ connections: await listConnections(edge.db, caller) }),
  }),
  defineRoute({
    method: "delete",
    path: "/v1/connections/{id}",
    operationId: "revokeConnection",
    summary: "Revoke a client's tokens, at once.",
    scope: "account",
    reply: Connection,
    handle: ({ edge, caller, param }) => revokeConnection(edge.db, caller, param("id")),
  }),
];
