import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { hasCode, limits, Run } from "@runassay/core";
import { inSpan } from "@runassay/mesh";
import * as z from "zod";
import { admit, requireScope } from "../door/admit.ts";
import type { Edge, Http } from "../edge.ts";
import { limitBody, readJson } from "../rest/body.ts";
import { markerFor, resumableRevision, resumedCall } from "./resume.ts";
import { serverFor, type Visit } from "./server.ts";
import { scopeOfTool } from "./tool.ts";
import { toolsOf } from "./toolsets.ts";

/** MCP carries a trace in the message, since stdio has no headers. */
const Traced = z.object({ traceparent: z.string().optional() });

/** What the door reads of a message. The SDK checks the whole of it. */
const Outline = z.object({
  id: z.unknown().optional(),
  method: z.string(),
  params: z
    .object({
      name: z.unknown().optional(),
      arguments: z.unknown().optional(),
      _meta: Traced.optional().catch(undefined),
    })
    .optional(),
});
const Waiting = z.object({ waitSeconds: z.number().positive() });

const notJson = { jsonrpc: "2.0", id: null, error: { code: -32_700, message: "The body is not JSON." } };

/** The SDK streams every 2025 answer. One that needs no wait costs both sides less as plain JSON. */
async function answerAtOnce(request: Request, parsedBody: unknown, visit: Visit): Promise<Response> {
  const server = serverFor(visit);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody }).finally(() => server.close());
}

/** Answers both protocol revisions without sessions, so that any replica can take any call. */
export function mcpEndpoint(edge: Edge): (http: Http) => Promise<Response> {
  const visits = new WeakMap<object, Visit>();
  const handler = createMcpHandler(({ authInfo }) => {
    const visit = authInfo && visits.get(authInfo);
    if (!visit) throw new Error("a request reached the MCP handler past the door");
    return serverFor(visit);
  });

  async function serve(request: Request, parsedBody: unknown, visit: Visit): Promise<Response> {
    const { caller, tools } = visit;
    const resumable = request.headers.get("mcp-protocol-version") === resumableRevision && !Array.isArray(parsedBody);
    let traceparent: string | undefined;
    let atOnce = false;
    // The 2025 revisions allow batches.
    for (const message of [parsedBody].flat()) {
      const { id, method, params } = Outline.safeParse(message).data ?? {};
      const tool = method === "tools/call" ? tools.find(({ name }) => name === params?.name) : undefined;
      // A 403 is what makes an OAuth client ask its user for more.
      requireScope(caller, tool ? scopeOfTool(tool) : method === "tasks/cancel" ? "write" : "read");
      const waits =
        resumable && tool?.output === Run && (!tool.readOnly || Waiting.safeParse(params?.arguments).success);
      if (waits) visit.marker = markerFor(id);
      else if (resumable && tool?.readOnly) atOnce = await isLegacyRequest(request, parsedBody);
      traceparent ??= params?._meta?.traceparent;
    }
    const authInfo = { token: "", clientId: caller.tenant, scopes: caller.scopes };
    visits.set(authInfo, visit);
    const answer = (): Promise<Response> =>
      atOnce ? answerAtOnce(request, parsedBody, visit) : handler.fetch(request, { authInfo, parsedBody });
    const response = await (traceparent ? inSpan("MCP message", { traceparent }, answer) : answer());
    return visit.marker?.carry(response) ?? response;
  }

  return async (http) => {
    const caller = await admit(edge, http, { cookies: false });
    const tools = toolsOf(http.req.query("toolsets"), edge.settings.disabledKinds);
    if (tools.some(({ scope }) => scope === "full")) requireScope(caller, "full");
    const { method, raw } = http.req;
    if (method === "POST") {
      await limitBody(http, limits.jsonBodyBytes);
      const body: unknown = await readJson(raw).catch((error: unknown) => {
        if (hasCode(error, "TOO_LARGE")) throw error;
      });
      return body === undefined ? http.json(notJson, 400) : serve(raw, body, { edge, caller, tools });
    }
    const lastEventId = method === "GET" && http.req.header("last-event-id");
    if (!lastEventId) return serve(raw, undefined, { edge, caller, tools });
    const headers = {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": resumableRevision,
    };
    const request = new Request(raw.url, { method: "POST", headers, signal: raw.signal });
    return serve(request, resumedCall(lastEventId), { edge, caller, tools: toolsOf("runs") });
  };
}
