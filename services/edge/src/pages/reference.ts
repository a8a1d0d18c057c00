import { html } from "hono/html";
import * as z from "zod";
import { scopeOf, type Route } from "../rest/route.ts";
import { routes } from "../rest/routes.ts";
import { page, type Markup } from "./layout.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const asSchema = (part: unknown): Schema => (typeof part === "object" && part !== null ? { ...part } : {});

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.join(" | ");
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return choices.map(typeOf).join(" | ");
  return schema.type === "array" ? `list of ${typeOf(asSchema(schema.items))}` : String(schema.type ?? "any");
}

function rows(schema: Schema, prefix: string): Markup[] {
  if (schema.items) return rows(asSchema(schema.items), prefix.replace(/\.$/, "[]."));
  return Object.entries(schema.properties ?? {}).flatMap(([name, part]) => {
    const field = asSchema(part);
    return [
      html`<tr>
        <td><code>${prefix}${name}</code>${schema.required?.includes(name) ? "" : "?"}</td>
        <td>${typeOf(field)}</td>
        <td>${field.description}</td>
      </tr>`,
      ...rows(field, `${prefix}${name}.`),
    ];
  });
}

function fields(title: string, schema: z.ZodType | string | undefined, io: "input" | "output"): Markup | undefined {
  if (typeof schema !== "object") return schema ? html`<p>${title}: <code>${schema}</code></p>` : undefined;
  // Without the registry's ids, a named schema is written in place.
  const metadata = z.registry<z.GlobalMeta>();
  const json = z.toJSONSchema(schema, {
    io,
    metadata,
    unrepresentable: "any",
    override: ({ zodSchema, jsonSchema }) =>
      void (jsonSchema.description = z.globalRegistry.get(zodSchema)?.description),
  });
  return html`<details>
    <summary>${title}</summary>
    <table>
      <tr>
        <th>Field</th>
        <th>Type</th>
        <th>Meaning</th>
      </tr>
      ${rows(json, "")}
    </table>
  </details>`;
}

function section(route: Route): Markup {
  return html`<h2 id="${route.operationId}"><code>${route.method.toUpperCase()} ${route.path}</code></h2>
    <p>${route.summary} ${route.public ? "It needs no key." : `It needs the scope ${scopeOf(route)}.`}</p>
    ${fields("Query", route.query, "input")} ${fields("Headers", route.headers, "input")}
    ${fields("Body", route.body, "input")} ${fields("Reply", route.reply, "output")}`;
}

export function referencePage(): Markup {
  return page(
    "runassay REST reference",
    html`<p>
        Send <code>Authorization: Bearer KEY</code>. A question mark follows an optional field.
        <a href="/openapi.json">openapi.json</a> says the same to programs.
      </p>
      ${routes.map(section)}`,
    "wide",
  );
}
