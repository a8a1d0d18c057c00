import { formatBytes, limits, RunassayError } from "@runassay/core";

/** Room for the indentation and escapes that a caller's JSON may have beyond ours. */
export const jsonBodyBytes = 2 * limits.specBytes;

export function bodyTooLarge(): RunassayError {
  const limit = formatBytes(limits.specBytes);
  return new RunassayError(
    "TOO_LARGE",
    `A request may carry at most ${limit}. Upload a source as an archive, or split a batch.`,
  );
}

/** Reads JSON whatever the request calls it, since `curl -d` calls it a form. */
export async function readJson(request: Request): Promise<unknown> {
  const text = await request.text();
  try {
    return JSON.parse(text);
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : "";
    throw new RunassayError("INVALID_INPUT", `The body is not JSON: ${reason}`);
  }
}

export async function* readBytes(request: Request): AsyncIterable<Uint8Array> {
  // Cancelling the body would close the connection before a refusal is sent.
  if (request.body) yield* request.body.values({ preventCancel: true });
}
