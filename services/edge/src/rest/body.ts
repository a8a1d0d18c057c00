import { formatBytes, limits, parseInput, parseJson, RunassayError } from "@runassay/core";
import { bodyLimit } from "hono/body-limit";
import type * as z from "zod";
import type { Http } from "../edge.ts";

export async function limitBody(http: Http, maxSize: number): Promise<void> {
  const length = http.env.incoming.headers["content-length"];
  // Only a body of unknown length has to be counted as it comes.
  const over = length
    ? Number(length) > maxSize
    : await bodyLimit({ maxSize, onError: () => new Response() })(http, async () => {});
  if (!over) return;
  const remedy =
    maxSize === limits.jsonBodyBytes
      ? `, and a spec at most ${formatBytes(limits.specBytes)}. Upload a source as an archive, or split a batch`
      : "";
  throw new RunassayError("TOO_LARGE", `A request may carry at most ${formatBytes(maxSize)}${remedy}.`);
}

/** Reads JSON whatever the request calls it, since `curl -d` calls it a form. */
export async function readJson(request: Request): Promise<unknown> {
  return parseJson(await request.text(), "The body");
}

export async function readBody<Schema extends z.ZodType>(http: Http, schema: Schema): Promise<z.output<Schema>> {
  return parseInput(schema, await readJson(http.req.raw));
}

export async function* readBytes(request: Request): AsyncIterable<Uint8Array> {
  // No upload is larger than an archive, and its sender need not send it all to hear so.
  if (Number(request.headers.get("content-length")) > limits.archiveBytes)
    throw new RunassayError(
      "TOO_LARGE",
      `An upload may be at most ${formatBytes(limits.archiveBytes)}. Leave out dependencies and build output.`,
    );
  // Cancelling the body would close the connection before a refusal is sent.
  if (request.body) yield* request.body.values({ preventCancel: true });
}
