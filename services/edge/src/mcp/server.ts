import {
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type CallToolResult,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { declaresTasksExtension, type TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { isFinished, parseInput, Run, type Api } from "@runassay/core";
import { version } from "@runassay/mesh";
import type { Caller } from "../accounts/callers.ts";
import { apiFor, logChange } from "../door/admit.ts";
import { errorToShow } from "../door/refusal.ts";
import type { Edge } from "../edge.ts";
import { listingOf } from "./listing.ts";
import { getPrompt, promptList } from "./prompts.ts";
import { listResources, readResource } from "./resources.ts";
import { failureOf, resultOf, runResult } from "./results.ts";
import type { Marker } from "./resume.ts";
import { tasksOf } from "./tasks.ts";
import { scopeOfTool, toolWaitSeconds, type Tool, type ToolCall } from "./tool.ts";

/** One HTTP request to /mcp, past the door. */
export interface Visit {
  edge: Edge;
  caller: Caller;
  /** Those of the sets that the address names. */
  tools: Tool[];
  marker?: Marker;
}

const instructions =
  "runassay runs work where you can't touch it, and signs a receipt of what was checked. A run's phase says whether " +
  "the work ran, and its verdict what the checks showed: only PASSED is a pass. A run outlives the call that submitted it.";

/** A client that can follow a task needs the connection held only for a run that is quick. */
const taskWaitSeconds = 2;

function toolCall({ edge, caller, marker }: Visit, api: Api, context: ServerContext): ToolCall {
  const { http, mcpReq } = context;
  const progressToken = mcpReq._meta?.progressToken;
  return {
    edge,
    caller,
    api,
    tenant: caller.tenant,
    headers: http?.req?.headers ?? new Headers(),
    signal: mcpReq.signal,
    waitSeconds: declaresTasksExtension(context) ? taskWaitSeconds : toolWaitSeconds,
    mark: marker?.mark,
    progress:
      progressToken === undefined
        ? undefined
        : (progress, message) =>
            mcpReq
              .notify({ method: "notifications/progress", params: { progressToken, progress, message } })
              .catch(() => edge.toolMetrics.failedToNotify(caller.tenant)),
  };
}

/** A run comes from the orchestrator as it should be shown, so it is not parsed again. */
function isRun(tool: Tool, _output: object): _output is Run {
  return tool.output === Run;
}

async function answer(
  tool: Tool,
  args: unknown,
  call: ToolCall,
  asTask: ((runId: string) => Promise<CallToolResult>) | undefined,
): Promise<CallToolResult> {
  const { edge, caller } = call;
  const startedAt = performance.now();
  let status = "OK";
  try {
    const output = await tool.call(parseInput(tool.input, args ?? {}), call);
    if (!tool.readOnly) logChange(edge, caller, tool.name, output.id);
    if (!isRun(tool, output)) return resultOf(tool.output.parse(output));
    return asTask && !tool.readOnly && !isFinished(output.phase) ? await asTask(output.id) : runResult(output);
  } catch (cause) {
    const error = errorToShow(edge, cause, call.signal);
    status = error.code;
    return failureOf(error);
  } finally {
    edge.toolMetrics.called(caller.tenant, tool.name, status, performance.now() - startedAt);
  }
}

/** The SDK shows a caller any error's message, and ours may not be for callers. */
async function shielded<T>({ edge }: Visit, { mcpReq }: ServerContext, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw cause instanceof ProtocolError ? cause : errorToShow(edge, cause, mcpReq.signal);
  }
}

/** The SDK wants a server for every request. So this only wires handlers: no tool is registered, and no schema converted. */
export function serverFor(visit: Visit): McpServer {
  const { edge, caller, tools } = visit;
  const api = apiFor(edge, caller);
  const tasks: TasksExtension = tasksOf(api);
  const mcp = new McpServer({ name: "runassay", version }, { instructions, extensions: [tasks] });
  const { server } = mcp;
  server.registerCapabilities({ tools: {}, resources: {}, prompts: {} });

  server.setRequestHandler("tools/list", () => ({
    tools: tools.filter((tool) => caller.scopes.includes(scopeOfTool(tool))).map(listingOf),
  }));
  server.setRequestHandler("tools/call", ({ params }, context) => {
    const tool = tools.find(({ name }) => name === params.name);
    if (!tool) {
      const set = Object.entries(edge.toolsets).find(([, names]) => names.includes(params.name))?.[0];
      const message = set ? `That tool is in the set ${set}: add it to toolsets.` : "There is no such tool.";
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
    }
    const asTask = (runId: string): Promise<CallToolResult> => tasks.create(context, { context: { runId } });
    const call = toolCall(visit, api, context);
    return answer(tool, params.arguments, call, declaresTasksExtension(context) ? asTask : undefined);
  });

  server.setRequestHandler("resources/list", () => ({ resources: listResources(caller.scopes, { templates: false }) }));
  server.setRequestHandler("resources/templates/list", () => ({
    resourceTemplates: listResources(caller.scopes, { templates: true }).map(({ uri, ...resource }) => ({
      ...resource,
      uriTemplate: uri,
    })),
  }));
  server.setRequestHandler("resources/read", ({ params }, context) =>
    shielded(visit, context, () => readResource(toolCall(visit, api, context), params.uri)),
  );
  server.setRequestHandler("prompts/list", () => ({ prompts: promptList }));
  server.setRequestHandler("prompts/get", ({ params }) => getPrompt(params.name, params.arguments));
  return mcp;
}
