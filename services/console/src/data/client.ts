import { createClient } from "@runassay/edge/client";

/** With no key, it rides on the session's cookie. */
export const client = createClient({ url: location.origin });

export function artifactUrl(runId: string, name: string): string {
  return `/v1/runs/${[runId, "artifacts", ...name.split("/")].map(encodeURIComponent).join("/")}`;
}

/** An artifact's text, up to `length` bytes of it. */
export async function artifactText(runId: string, name: string, length?: number): Promise<string> {
  const chunks = await Array.fromAsync(client.readArtifact(runId, name, { length }), (chunk) => chunk.slice());
  return new Blob(chunks).text();
}
