import { OpenAPIHono } from "@hono/zod-openapi";
import { version } from "@runassay/mesh";
import * as z from "zod";
import { scopeOf } from "./route.ts";
import { routes } from "./routes.ts";

const Problem = z
  .strictObject({ error: z.strictObject({ code: z.string(), message: z.string() }) })
  .meta({ id: "Error" });

function contentOf(body: z.ZodType | string): Record<string, { schema: z.ZodType }> {
  const bytes = { schema: z.string().meta({ format: "binary" }) };
  // Bytes are taken whatever they are called, and not every generated client can send our type.
  if (typeof body === "string") return { [body]: bytes, "application/octet-stream": bytes };
  return { "application/json": { schema: body } };
}

export function openApiDocument(): object {
  const app = new OpenAPIHono();
  app.openAPIRegistry.registerComponent("securitySchemes", "key", { type: "http", scheme: "bearer" });
  for (const route of routes) {
    const { method, path, operationId, summary, query, headers, body } = route;
    const params = z.object(Object.fromEntries(path.matchAll(/{(\w+)}/g).map(([, name]) => [name, z.string()])));
    const successes = Object.entries({ 200: "Success.", ...route.alsoAnswers });
    app.openAPIRegistry.registerPath({
      method,
      path,
      operationId,
      summary,
      security: route.public ? [] : [{ key: [scopeOf(route)] }],
      request: { params, query, headers, body: body ? { required: true, content: contentOf(body) } : undefined },
      responses: {
        ...Object.fromEntries(
          successes.map(([status, description]) => [status, { description, content: contentOf(route.reply) }]),
        ),
        default: { description: "The message names the cause and the remedy.", content: contentOf(Problem) },
      },
    });
  }
  return app.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "runassay", version } });
}
