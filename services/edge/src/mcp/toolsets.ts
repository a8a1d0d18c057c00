import { RunassayError } from "@runassay/core";
import { knowledgeTools } from "./knowledge-tools.ts";
import { mathTools } from "./math-tools.ts";
import { runTools } from "./run-tools.ts";
import { standingTools } from "./standing-tools.ts";
import { fullTools, taskTools } from "./task-tools.ts";
import type { Tool } from "./tool.ts";
import { verifyTools } from "./verify-tools.ts";

const toolsets = new Map<string, Tool[]>([
  ["runs", [...runTools, ...standingTools]],
  ["verify", verifyTools],
  ["task", taskTools],
  ["knowledge", knowledgeTools],
  ["math", mathTools],
  ["full", fullTools],
]);

const defaultSets = ["runs", "verify", "task", "knowledge"];

export const allTools = [...toolsets.values()].flat();

export function toolNamesBySet(disabled: string[]): Record<string, string[]> {
  return Object.fromEntries(toolsets.keys().map((set) => [set, toolsOf(set, disabled).map(({ name }) => name)]));
}

/** The tools of a comma-separated list of sets, less those of the disabled kinds. */
export function toolsOf(list: string | undefined, disabled: string[] = []): Tool[] {
  const names = list?.toLowerCase().match(/[^\s,]+/g) ?? defaultSets;
  return [...new Set(names)].flatMap((name) => {
    const tools = toolsets.get(name);
    if (tools) return tools.filter(({ kind }) => !kind || !disabled.includes(kind));
    const known = [...toolsets.keys()].join(", ");
    throw new RunassayError(
      "INVALID_INPUT",
      `toolsets: there is no set ${JSON.stringify(name)}. The sets are: ${known}.`,
    );
  });
}
