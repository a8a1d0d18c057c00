import { hasCode, type Hit, type SearchRequest, type SearchResult } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import type { Context } from "../context.ts";
import { checkModel, existingCollection, reading, type CollectionName } from "../index/collections.ts";
import type { CollectionRow } from "../index/tables.ts";
import { rank, type Ranked, type Steps } from "./rank.ts";
import { openReader } from "./reader.ts";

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
  const { store, embedder, signs } = context;
  const { vector, notice } = await embedQuery(context, await existingCollection(store, name), query, signal);
  const ranked = await reading(store, name, async (snapshot, collection) => {
    if (vector) checkModel(collection, embedder?.model ?? null, vector.length);
    return rank(await openReader({ store: snapshot, signs }, collection, { vector, filter }), query, limit, steps);
  });
  return { hits: ranked.map(hitOf), mode: vector ? "hybrid" : "lexical", notice };
}
