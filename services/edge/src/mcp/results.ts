import type { CallToolResult } from "@modelcontextprotocol/server";
import { isFinished, type Run, type RunassayError } from "@runassay/core";
import { toolWaitSeconds } from "./tool.ts";

/** Well under the 25,000 tokens that Claude Code takes from one call. */
const textLength = 50_000;

export function resultOf(structuredContent: Record<string, unknown>): CallToolResult {
  return { structuredContent, content: [{ type: "text", text: JSON.stringify(structuredContent) }] };
}

export function failureOf({ code, message }: RunassayError): CallToolResult {
  return { isError: true, content: [{ type: "text", text: `${code}: ${message}` }] };
}

function nextStep({ id, phase, verdict }: Run): string {
  const runId = `"runId":"${id}"`;
  if (!isFinished(phase)) {
    return `The run goes on. Call get_run with {${runId},"waitSeconds":${toolWaitSeconds}}; don't submit it again.`;
  }
  const logs = phase === "Succeeded" && verdict === "PASSED" ? "" : "get_artifacts lists its logs, and ";
  return `With {${runId}}, ${logs}get_receipt gives its signed receipt.`;
}

/** The run as JSON, then what to call next. The text of a long batch leaves its items out; the structured result never does. */
export function runResult(run: Run): CallToolResult {
  let [json, next] = [JSON.stringify(run), nextStep(run)];
  if (json.length > textLength && run.items.length > 1) {
    const itemLimit = Math.max(1, Math.floor((0.5 * run.items.length * textLength) / json.length));
    next = `Its ${run.items.length} items are left out here: call get_run with itemOffset, and itemLimit ${itemLimit}. ${next}`;
    json = JSON.stringify({ ...run, items: undefined });
  }
  return { structuredContent: run, content: [json, next].map((text) => ({ type: "text", text })) };
}
