import { Capabilities, Plan, Usage } from "@runassay/core";
import * as z from "zod";
import { capabilitiesOf, usageOf } from "../standing.ts";
import { ToolFigures } from "./metrics.ts";
import { defineTool } from "./tool.ts";

const asks = { readOnly: true, input: z.strictObject({}) };

export const standingTools = [
  defineTool({
    ...asks,
    name: "capabilities",
    title: "Capabilities",
    description: "Lists the server's kinds of run, tool sets and limits.",
    output: Capabilities,
    call: async (_, { edge }) => capabilitiesOf(edge),
  }),
  defineTool({
    ...asks,
    name: "usage",
    title: "Usage",
    description: "Counts this month's runs against your quota.",
    output: Usage,
    call: (_, { edge, caller }) => usageOf(edge, caller),
  }),
  defineTool({
    ...asks,
    name: "plan_catalog",
    title: "Plans",
    description: "Lists the plans and their monthly quotas.",
    output: z.strictObject({ plans: z.array(Plan) }),
    call: async (_, { edge }) => ({ plans: edge.settings.plans }),
  }),
  defineTool({
    ...asks,
    name: "server_metrics",
    title: "Server metrics",
    description: "Counts and times your tool calls on this replica.",
    output: ToolFigures,
    call: async (_, { edge, tenant }) => edge.toolMetrics.of(tenant),
  }),
];
