import type { Tool as ListedTool } from "@modelcontextprotocol/server";
import { Run } from "@runassay/core";
import * as z from "zod";
import type { Tool } from "./tool.ts";

/** Every tool that gives a run lists these fields. `get_run` alone spells out the rest, since hosts pay for each copy. */
const RunInBrief = z.looseObject({ id: z.string(), phase: z.string(), summary: z.string() });

/** Bounds that a model gains nothing from reading. A call is still checked against them, and told which it broke. */
const unlisted = ["maxLength", "minLength", "maxItems", "minItems", "pattern", "propertyNames"];

function schemaOf(schema: z.ZodType, io: "input" | "output"): object {
  const { $schema: _, ...json } = z.toJSONSchema(schema, {
    io,
    metadata: z.registry(),
    override({ zodSchema, jsonSchema }) {
      for (const keyword of unlisted) delete jsonSchema[keyword];
      for (const bound of ["minimum", "maximum"] as const) {
        if (io === "output" || Math.abs(jsonSchema[bound] ?? 0) === Number.MAX_SAFE_INTEGER) delete jsonSchema[bound];
      }
      const description = z.globalRegistry.get(zodSchema)?.description;
      if (io === "input" && description) jsonSchema.description = description;
    },
  });
  return json;
}

function describe(tool: Tool): ListedTool {
  const { name, title, description, input, output, readOnly, destructive = false, openWorld = false } = tool;
  return {
    name,
    title,
    description,
    inputSchema: { ...schemaOf(tool.listedInput ?? input, "input"), type: "object" },
    outputSchema: { ...schemaOf(output === Run && name !== "get_run" ? RunInBrief : output, "output"), type: "object" },
    annotations: {
      readOnlyHint: readOnly,
      destructiveHint: destructive,
      // Ending a thing twice ends it once; submitting twice makes two runs.
      idempotentHint: readOnly || destructive,
      openWorldHint: openWorld,
    },
  };
}

const listings = new Map<Tool, ListedTool>();

/** A tool as `tools/list` shows it. It is worked out once. */
export function listingOf(tool: Tool): ListedTool {
  const listing = listings.get(tool) ?? describe(tool);
  listings.set(tool, listing);
  return listing;
}
