import { setTimeout as sleep } from "node:timers/promises";
import { causeOf, messageOf, RunassayError } from "@runassay/core";
import { retryAfterMs } from "@runassay/mesh";
import * as z from "zod";
import type { Embedder } from "./embedder.ts";

/** The most that Hugging Face's Text Embeddings Inference takes by default. */
const textsAtOnce = 32;
const requestsAtOnce = 4;
const retries = { query: 1, passage: 3 };
const timeoutMs = { query: 10_000, passage: 120_000 };

const Reply = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.union([z.string(), z.array(z.number())]) })),
});
const Refusal = z.object({ error: z.object({ message: z.string(), code: z.unknown().optional() }) });

export interface EmbeddingServer {
  /** As the collection records it. */
  name: string;
  url: string;
  model: string;
  key: string | undefined;
  keyHeader: "authorization" | "api-key";
}

/** Some servers ignore `encoding_format`, and send numbers. */
function vectorsOf(body: unknown, count: number): Float32Array[] {
  const vectors = (Reply.safeParse(body).data?.data ?? [])
    .toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0))
    .map(({ embedding }) =>
      typeof embedding === "string"
        ? new Float32Array(new Uint8Array(Buffer.from(embedding, "base64")).buffer)
        : Float32Array.from(embedding),
    );
  const sound = (vector: Float32Array): boolean =>
    vector.length <= 16_000 && vector.every(Number.isFinite) && vector.some(Boolean);
  if (vectors.length !== count || !vectors.every(sound)) throw new Error(`its answer is not ${count} usable vectors`);
  return vectors;
}

/** OpenAI's embeddings API, which Azure and most local servers speak too. */
export function remoteEmbedder({ name, url, model, key, keyHeader }: EmbeddingServer): Embedder {
  const headers = {
    "content-type": "application/json",
    ...(key && { [keyHeader]: keyHeader === "api-key" ? key : `Bearer ${key}` }),
  };

  async function request(input: string[], purpose: "query" | "passage", signal: AbortSignal): Promise<Float32Array[]> {
    const body = JSON.stringify({ model, input, encoding_format: "base64" });
    for (let tries = 0; ; tries++) {
      const either = AbortSignal.any([signal, AbortSignal.timeout(timeoutMs[purpose])]);
      const backoffMs = 200 * 2 ** tries;
      const response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal: either }).catch(
        (error: unknown) => {
          // A search falls back on words sooner than wait.
          if (purpose === "query" || tries >= retries.passage) throw error;
        },
      );
      if (!response) {
        await sleep(backoffMs, undefined, { signal });
        continue;
      }
      const answer: unknown = await response.json().catch(() => undefined);
      if (response.ok) return vectorsOf(answer, input.length);
      const { status } = response;
      const { message = "", code } = Refusal.safeParse(answer).data?.error ?? {};
      const passes = status === 408 || status >= 500 || (status === 429 && code !== "insufficient_quota");
      if (!passes || tries >= retries[purpose]) {
        // A refusal of the key quotes a part of it.
        throw new Error(
          `it answered ${status}. ${status === 401 ? "The key was refused." : message.slice(0, 300)}`.trim(),
        );
      }
      const askedMs = purpose === "passage" ? retryAfterMs(response.headers) : 0;
      await sleep(Math.min(askedMs || backoffMs, 60_000), undefined, { signal });
    }
  }

  return {
    model: name,
    async embed(texts, purpose, signal) {
      const failed = new AbortController();
      const either = AbortSignal.any([failed.signal, ...(signal ? [signal] : [])]);
      const batches: Float32Array[][] = [];
      let next = 0;
      async function work(): Promise<void> {
        for (let at = next++; at * textsAtOnce < texts.length; at = next++) {
          batches[at] = await request(texts.slice(at * textsAtOnce, (at + 1) * textsAtOnce), purpose, either);
        }
      }
      try {
        await Promise.all(Array.from({ length: requestsAtOnce }, work));
        const vectors = batches.flat();
        if (vectors.some(({ length }) => length !== vectors[0]?.length))
          throw new Error("its vectors differ in dimension");
        return vectors;
      } catch (cause) {
        failed.abort();
        signal?.throwIfAborted();
        throw new RunassayError(
          "UNAVAILABLE",
          `The embedding model ${name} at ${new URL(url).host} failed: ${messageOf(causeOf(cause))}`,
          { cause },
        );
      }
    },
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
