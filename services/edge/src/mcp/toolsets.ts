import { RunassayError } from "@runassay/core";
import { runTools } from "./run-tools.ts";
import { standingTools } from "./standing-tools.ts";
import { fullTools, taskTools } from "./task-tools.ts";
import type { Tool } from "./tool.ts";
import { verifyTools } from "./verify-tools.ts";

const toolsets = new Map<string, Tool[]>([
  ["runs", [...runTools, ...standingTools]],
  ["verify", verifyTools],
  ["task", taskTools],
  ["full", fullTools],
]);

const defaultSets = ["runs", "verify", "task"];

export const allTools = [...toolsets.values()].flat();

export const toolNamesBySet = Object.fromEntries(
  toolsets.entries().map(([set, tools]) => [set, tools.map(({ name }) => name)]),
);

/** The tools of a comma-separated list of sets. */
export function toolsOf(list: string | undefined): Tool[] {
  const names = list?.toLowerCase().match(/[^\s,]+/g) ?? defaultSets;
  return [...new Set(names)].flatMap((name) => {
    const tools = toolsets.get(name);
    if (tools) return tools;
    const known = [...toolsets.keys()].join(", ");
    throw new RunassayError(
      "INVALID_INPUT",
      `toolsets: there is no set ${JSON.stringify(name)}. The sets are: ${known}.`,
    );
  });
}
