import type { Embedder } from "./embedding/embedder.ts";
import type { Store } from "./index/tables.ts";
import type { SignsCache } from "./index/vectors.ts";
import type { Chunking } from "./text/chunk.ts";

/** What ingestion and search stand on. */
export interface Context {
  store: Store;
  /** Absent when embeddings are turned off. */
  embedder: Embedder | undefined;
  chunking: Chunking;
  signs: SignsCache;
}
