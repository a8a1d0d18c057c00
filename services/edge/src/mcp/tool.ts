import { followEvents, isFinished, type Api, type Run, type RunSpecInput, type Scope } from "@runassay/core";
import type * as z from "zod";
import type { Caller } from "../accounts/callers.ts";
import type { Edge } from "../edge.ts";
import { submittedCredentials } from "../provider-env.ts";

export interface ToolCall {
  api: Api;
  tenant: string;
  caller: Caller;
  edge: Edge;
  /** The HTTP request's. */
  headers: Headers;
  signal: AbortSignal;
  /** How long a submission may be waited for. */
  waitSeconds: number;
  /** Present if the client could pick up a broken stream. */
  mark: ((runId: string, waitSeconds: number) => void) | undefined;
  /** Present if the client asked for progress. */
  progress: ((sequence: number, message: string) => Promise<void>) | undefined;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  name: string;
  title: string;
  description: string;
  readOnly: boolean;
  /** The kind that it submits, if an administrator may disable that. */
  kind?: string;
  /** By default, `read` for a read-only tool and `write` for any other. */
  scope?: Scope;
  /** Whether it ends or removes something. */
  destructive?: boolean;
  /** Whether it reaches beyond this server, as to a model provider or a git host. */
  openWorld?: boolean;
  input: Input;
  /** A briefer `input` for `tools/list`. Calls are checked against the whole one. */
  listedInput?: z.ZodObject;
  output: Output;
  call(args: z.output<Input>, call: ToolCall): Promise<z.input<Output>>;
}

export function defineTool<Input extends z.ZodObject, Output extends z.ZodObject>(tool: Tool<Input, Output>): Tool {
  return tool;
}

export function scopeOfTool({ scope, readOnly }: Tool): Scope {
  return scope ?? (readOnly ? "read" : "write");
}

/** MCP clients give up on a call after 60 s by default. */
export const toolWaitSeconds = 50;

/** Gives the run when it has finished, or as it stands after the wait. It goes on if the caller leaves. */
export async function awaitRun(
  { api, mark, progress, signal }: ToolCall,
  runId: string,
  waitSeconds: number,
): Promise<Run> {
  mark?.(runId, waitSeconds);
  if (!progress) return api.getRun(runId, { waitSeconds, signal });
  for await (const event of followEvents(api, runId, { waitSeconds, signal })) {
    // With the id in hand, a caller whose stream dies can ask for the result.
    await progress(event.sequence, `Run ${runId}: ${event.message}`);
  }
  return api.getRun(runId);
}

export async function submitAndAwait(call: ToolCall, spec: RunSpecInput): Promise<Run> {
  const { api, caller, edge, headers } = call;
  const credentials = submittedCredentials(spec, headers, caller.name === edge.bridgeKeyId);
  const run = await api.submit(spec, { credentials });
  return isFinished(run.phase) ? run : awaitRun(call, run.id, call.waitSeconds);
}
