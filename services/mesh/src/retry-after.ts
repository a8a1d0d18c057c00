/** The wait that a reply asks for: OpenAI's `retry-after-ms`, or `Retry-After` in seconds or as a date. */
export function retryAfterMs(headers: Headers | undefined): number | undefined {
  const after = headers?.get("retry-after")?.trim() || "none";
  const waits = [Number(headers?.get("retry-after-ms") || "none"), 1000 * Number(after)];
  const wait = waits.find(Number.isFinite) ?? Date.parse(after) - Date.now();
  return Number.isFinite(wait) ? Math.max(0, wait) : undefined;
}
