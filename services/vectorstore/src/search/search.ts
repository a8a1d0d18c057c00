import { hasCode, type Hit, type SearchRequest, type SearchResult } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import type { Context } from "../context.ts";
import { checkModel, existingCollection, type CollectionName } from "../index/collections.ts";
import type { CollectionRow } from "../index/tables.ts";
import { rank, type Ranked, type Steps } from "./rank.ts";
import { openReader } from "./reader.ts";

const attempts = 3;

async function embedQuery(
  { embedder }: Context,
  collection: CollectionRow,
  query: string,
  signal: AbortSignal | undefined,
): Promise<{ vector?: Float32Array | undefined; notice?: string }> {
  if (!collection.model) return { notice: "The collection has no embeddings." };
  if (!embedder) return { notice: "Embeddings are turned off." };
  try {
    const [vector] = await embedder.embed([query], "query", signal);
    return { vector };
  } catch (error) {
    if (!hasCode(error, "UNAVAILABLE")) throw error;
    checkModel(collection, embedder.model);
    return { notice: error.message };
  }
}

function hitOf({ number, location, digest, score, ...passage }: Ranked): Hit {
  return {
    passageId: `p${number}`,
    ...passage,
    digest: digest ?? "",
    location: trustedJson(location),
    score: Number(score.toFixed(4)),
  };
}

export async function search(
  context: Context,
  name: CollectionName,
  { query, limit, filter }: SearchRequest,
  { signal, steps }: { signal?: AbortSignal | undefined; steps?: Steps | undefined } = {},
): Promise<SearchResult> {
  let collection = await existingCollection(context.store, name);
  const { vector, notice } = await embedQuery(context, collection, query, signal);
  // A search takes no lock. If a write replaced what it found, it looks again.
  for (let attempt = 1; ; attempt++) {
    if (vector) checkModel(collection, context.embedder?.model ?? null, vector.length);
    const ranked = await rank(await openReader(context, collection, { vector, filter }), query, limit, steps);
    const after = await existingCollection(context.store, name);
    if (after.revision === collection.revision || attempt === attempts) {
      return { hits: ranked.map(hitOf), mode: vector ? "hybrid" : "lexical", notice };
    }
    collection = after;
  }
}
