import { createMcpHandler, McpServer, type CallToolResult, type ServerContext } from "@modelcontextprotocol/server";
import { RunassayError } from "@runassay/core";
import { reportError, version } from "@runassay/mesh";
import type { Edge } from "../edge.ts";
import { jsonBodyBytes } from "../rest/body.ts";
import { tenantApi } from "../tenant-api.ts";
import type { Tool, ToolCall } from "./tool.ts";
import { toolsOf } from "./toolsets.ts";

function toolCall(edge: Edge, { http, mcpReq }: ServerContext): ToolCall {
  const tenant = http?.authInfo?.clientId;
  if (!tenant) throw new RunassayError("UNAUTHENTICATED", "The call has no credential.");
  const progressToken = mcpReq._meta?.progressToken;
  return {
    edge,
    tenant,
    api: tenantApi(edge.backend, tenant),
    headers: http.req?.headers ?? new Headers(),
    signal: mcpReq.signal,
    progress:
      progressToken === undefined
        ? undefined
        : (progress, message) =>
            mcpReq.notify({ method: "notifications/progress", params: { progressToken, progress, message } }),
  };
}

async function answer(
  edge: Edge,
  tool: Tool,
  args: Record<string, unknown>,
  context: ServerContext,
): Promise<CallToolResult> {
  try {
    const structuredContent = tool.output.parse(await tool.call(args, toolCall(edge, context)));
    return { structuredContent, content: [{ type: "text", text: JSON.stringify(structuredContent) }] };
  } catch (cause) {
    const { code, message } = context.mcpReq.signal.aborted ? RunassayError.from(cause) : reportError(edge.log, cause);
    return { isError: true, content: [{ type: "text", text: `${code}: ${message}` }] };
  }
}

function toolsAt(url: string | undefined): Tool[] {
  return toolsOf(URL.parse(url ?? "")?.searchParams.get("toolsets") ?? undefined);
}

/** Answers both protocol revisions without sessions, so that any replica can take any call. */
export function mcpEndpoint(edge: Edge): (request: Request, tenant: string) => Promise<Response> {
  const handler = createMcpHandler(
    ({ requestInfo }) => {
      const server = new McpServer({ name: "runassay", version });
      for (const tool of toolsAt(requestInfo?.url)) {
        const { name, title, description, input, output, readOnly } = tool;
        server.registerTool(
          name,
          { title, description, inputSchema: input, outputSchema: output, annotations: { readOnlyHint: readOnly } },
          (args, context) => answer(edge, tool, args, context),
        );
      }
      return server;
    },
    { maxRequestBodySize: jsonBodyBytes },
  );
  return (request, tenant) => {
    // An unknown set is refused here, where the caller hears why.
    toolsAt(request.url);
    return handler.fetch(request, { authInfo: { token: "", clientId: tenant, scopes: [] } });
  };
}
