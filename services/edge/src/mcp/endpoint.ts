import { createMcpHandler } from "@modelcontextprotocol/server";
import type { Scope } from "@runassay/core";
import * as z from "zod";
import { admit, requireScope } from "../door/admit.ts";
import type { Edge, Http } from "../edge.ts";
import { jsonBodyBytes, limitBody } from "../rest/body.ts";
import { serverFor, type Visit } from "./server.ts";
import { scopeOfTool, type Tool } from "./tool.ts";
import { toolsOf } from "./toolsets.ts";

const Message = z.object({ method: z.string(), params: z.object({ name: z.unknown().optional() }).optional() });

function scopeOfMessage(message: unknown, tools: Tool[]): Scope {
  const { method, params } = Message.safeParse(message).data ?? {};
  if (method === "tasks/cancel") return "write";
  const tool = method === "tools/call" && tools.find(({ name }) => name === params?.name);
  return tool ? scopeOfTool(tool) : "read";
}

/** Answers both protocol revisions without sessions, so that any replica can take any call. */
export function mcpEndpoint(edge: Edge): (http: Http) => Promise<Response> {
  const visits = new WeakMap<object, Visit>();
  const handler = createMcpHandler(({ authInfo }) => {
    const visit = authInfo && visits.get(authInfo);
    if (!visit) throw new Error("a request reached the MCP handler past the door");
    return serverFor(visit);
  });

  return async (http) => {
    const caller = await admit(edge, http, { cookies: false });
    const tools = toolsOf(http.req.query("toolsets"), edge.settings.disabledKinds);
    requireScope(caller, tools.some(({ scope }) => scope === "full") ? "full" : "read");
    let parsedBody: unknown;
    if (http.req.method === "POST") {
      await limitBody(http, jsonBodyBytes);
      parsedBody = await http.req.raw.json().catch(() => undefined);
      if (parsedBody === undefined) {
        return http.json({ jsonrpc: "2.0", id: null, error: { code: -32_700, message: "The body is not JSON." } }, 400);
      }
    }
    // A 403 is what makes an OAuth client ask its user for more. The 2025 revision allows batches.
    for (const message of [parsedBody].flat()) requireScope(caller, scopeOfMessage(message, tools));
    const authInfo = { token: "", clientId: caller.tenant, scopes: caller.scopes };
    visits.set(authInfo, { edge, caller, tools });
    return handler.fetch(http.req.raw, { authInfo, parsedBody });
  };
}
