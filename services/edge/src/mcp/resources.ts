import { ResourceNotFoundError, UriTemplate, type ReadResourceResult } from "@modelcontextprotocol/server";
import { hasCode, type Scope } from "@runassay/core";
import { capabilitiesOf } from "../standing.ts";
import { listingOf } from "./listing.ts";
import type { ToolCall } from "./tool.ts";
import { allTools } from "./toolsets.ts";

interface Resource {
  /** A template, if it holds `{runId}`. */
  uri: string;
  name: string;
  description: string;
  scope: Scope;
  read(call: ToolCall, runId: string): unknown;
}

const resources: Resource[] = [
  {
    uri: "runassay://server-info",
    name: "server-info",
    description: "The server's version, kinds of run, tool sets and limits.",
    scope: "read",
    read: ({ edge }) => capabilitiesOf(edge),
  },
  {
    uri: "runassay://plans/cloud",
    name: "plans",
    description: "The server's plans.",
    scope: "read",
    read: ({ edge }) => ({ plans: edge.settings.plans }),
  },
  {
    uri: "runassay://tools",
    name: "tools",
    description: "Every tool of every set.",
    scope: "full",
    read: () => ({ tools: allTools.map(listingOf) }),
  },
  {
    uri: "runassay://connectors",
    name: "connectors",
    description: "The addresses at which clients connect.",
    scope: "full",
    read: ({ edge: { publicUrl } }) => ({ mcp: `${publicUrl}/mcp`, rest: `${publicUrl}/v1`, stdio: "runassay mcp" }),
  },
  {
    uri: "runassay://runs/{runId}/summary",
    name: "run",
    description: "A run, as get_run gives it.",
    scope: "full",
    read: ({ api }, runId) => api.getRun(runId),
  },
  {
    uri: "runassay://runs/{runId}/artifacts",
    name: "artifacts",
    description: "A run's artifacts, with their digests.",
    scope: "full",
    read: async ({ api }, runId) => ({ artifacts: await api.listArtifacts(runId) }),
  },
];

const mimeType = "application/json";

export function listResources(
  scopes: Scope[],
  { templates }: { templates: boolean },
): (Pick<Resource, "uri" | "name" | "description"> & { mimeType: string })[] {
  return resources
    .filter(({ uri, scope }) => scopes.includes(scope) && UriTemplate.isTemplate(uri) === templates)
    .map(({ uri, name, description }) => ({ uri, name, description, mimeType }));
}

export async function readResource(call: ToolCall, uri: string): Promise<ReadResourceResult> {
  for (const resource of resources) {
    const found = call.caller.scopes.includes(resource.scope) && new UriTemplate(resource.uri).match(uri.slice(0, 200));
    if (!found) continue;
    try {
      return { contents: [{ uri, mimeType, text: JSON.stringify(await resource.read(call, String(found.runId))) }] };
    } catch (error) {
      if (!hasCode(error, "NOT_FOUND")) throw error;
    }
  }
  throw new ResourceNotFoundError(uri);
}
