import { Capabilities, Identity, Plan, Usage } from "@runassay/core";
import * as z from "zod";
import { capabilitiesOf, identityOf, usageOf } from "../standing.ts";
import { defineRoute } from "./route.ts";

export const standingRoutes = [
  defineRoute({
    method: "get",
    path: "/v1/whoami",
    operationId: "whoami",
    summary: "Say whose the credential is, and what it may do.",
    reply: Identity,
    handle: ({ edge, caller }) => identityOf(edge, caller),
  }),
  defineRoute({
    method: "get",
    path: "/v1/usage",
    operationId: "getUsage",
    summary: "Count this month's runs against the tenant's quota.",
    reply: Usage,
    handle: ({ edge, caller }) => usageOf(edge, caller),
  }),
  defineRoute({
    method: "get",
    path: "/v1/plans",
    operationId: "listPlans",
    summary: "List this server's plans.",
    reply: z.strictObject({ plans: z.array(Plan) }),
    handle: async ({ edge }) => ({ plans: edge.settings.plans }),
  }),
  defineRoute({
    method: "get",
    path: "/v1/capabilities",
    operationId: "getCapabilities",
    summary: "List this server's kinds, tools and limits.",
    reply: Capabilities,
    handle: async ({ edge }) => capabilitiesOf(edge),
  }),
];
