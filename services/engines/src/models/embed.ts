import { providers } from "@runassay/core";
import type { Job } from "../job.ts";
import type { Member } from "./chat.ts";
import { endpointOf } from "./endpoint.ts";

const embedMs = 30_000;
/** Within every embedding model's input limit, in any script. */
const embeddedCharacters = 4000;

/** The texts' embeddings from an OpenAI-compatible provider, in one try; undefined if it gives none. */
export async function embed(job: Job, member: Member, texts: string[]): Promise<number[][] | undefined> {
  const { provider, model, key, baseUrl } = endpointOf(member, job);
  if (providers[provider].protocol) return undefined;
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const server = createOpenAICompatible({
    name: provider,
    baseURL: baseUrl,
    apiKey: key,
    fetch: (url, init) => fetch(url, { ...init, redirect: "manual" }),
  });
  try {
    const { embeddings } = await server.embeddingModel(model).doEmbed({
      values: texts.map((text) => text.slice(0, embeddedCharacters).toWellFormed()),
      abortSignal: AbortSignal.any([job.signal, AbortSignal.timeout(embedMs)]),
    });
    return embeddings.length === texts.length ? embeddings : undefined;
  } catch {
    job.signal.throwIfAborted();
    return undefined;
  }
}
