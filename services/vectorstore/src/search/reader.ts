import type { SearchRequest } from "@runassay/core";
import { among, range } from "../index/bulk.ts";
import { metadataKey, readPostings, type Postings } from "../index/lists.ts";
import type { CollectionRow, Store } from "../index/tables.ts";
import { cosines, scanSigns, type SignsCache } from "../index/vectors.ts";

export interface Passage {
  number: number;
  documentId: string;
  title: string;
  version: number;
  digest: string | null;
  start: number;
  location: string;
  text: string;
}

/** All that ranking reads of one collection. */
export interface Reader {
  readonly collection: Pick<CollectionRow, "passages" | "length" | "next_passage">;
  /** By passage number, whether the filter lets it through. Absent without a filter. */
  readonly allowed: Uint8Array | undefined;
  postings(terms: string[]): Promise<Map<string, Postings>>;
  /** Allowed passages that are likely to be the closest to the query. */
  nearby(count: number): Promise<number[]>;
  /** Empty in a lexical search. */
  cosines(numbers: number[]): Promise<Map<number, number>>;
  /** For each name that starts with one of the heads, the passages of each allowed document that bears it. */
  named(heads: string[]): Promise<Map<string, number[][]>>;
  passages(numbers: number[]): Promise<Passage[]>;
}

export function readPassages(store: Store, collection: CollectionRow, numbers: number[]): Promise<Passage[]> {
  // A cross join keeps SQLite to this order, whatever its statistics say.
  return store.db
    .selectFrom("passages as p")
    .crossJoin("documents as d")
    .select(["p.number", "d.id as documentId", "d.title", "d.version", "d.digest", "p.start", "p.location", "p.text"])
    .where("p.collection", "=", collection.id)
    .where(among(store, "p.number", numbers))
    .whereRef("d.collection", "=", "p.collection")
    .whereRef("d.id", "=", "p.document_id")
    .orderBy("p.number")
    .execute();
}

async function passagesWith(
  store: Store,
  collection: CollectionRow,
  field: string,
  values: string[],
): Promise<Iterable<number>[]> {
  if (field !== "documentId") {
    const lists = await readPostings(
      store,
      collection,
      values.map((value) => metadataKey(field, value)),
    );
    return [...lists.values()].map(({ numbers }) => numbers);
  }
  const documents = await store.db
    .selectFrom("documents")
    .select(["first_passage", "passages"])
    .where("collection", "=", collection.id)
    .where(among(store, "id", values))
    .execute();
  return documents.map((document) => range(document.first_passage, document.passages));
}

async function allowedBy(
  store: Store,
  collection: CollectionRow,
  filter: SearchRequest["filter"] = {},
): Promise<Uint8Array | undefined> {
  let allowed: Uint8Array | undefined;
  for (const [field, wanted] of Object.entries(filter)) {
    const narrowed = new Uint8Array(collection.next_passage);
    for (const numbers of await passagesWith(store, collection, field, [wanted].flat().map(String))) {
      for (const number of numbers) narrowed[number] = allowed?.[number] ?? 1;
    }
    allowed = narrowed;
  }
  return allowed;
}

const mostNames = 2000;

export async function openReader(
  { store, signs }: { store: Store; signs: SignsCache },
  collection: CollectionRow,
  { vector, filter }: { vector: Float32Array | undefined; filter: SearchRequest["filter"] },
): Promise<Reader> {
  const allowed = await allowedBy(store, collection, filter);
  return {
    collection,
    allowed,
    postings: (terms) => readPostings(store, collection, terms),
    nearby: async (count) =>
      vector ? scanSigns(await signs.blocks(store, collection), { vector, allowed, count }) : [],
    cosines: async (numbers) =>
      vector && numbers.length > 0 ? cosines(store, collection, { vector, numbers }) : new Map(),
    passages: (numbers) => readPassages(store, collection, numbers),
    async named(heads) {
      const rows = await store.db
        .selectFrom("documents")
        .select(["name", "first_passage", "passages"])
        .where("collection", "=", collection.id)
        .where(among(store, "name_head", [...new Set(heads)]))
        .limit(mostNames)
        .execute();
      const byName = Map.groupBy(rows, ({ name }) => name ?? "");
      const passagesOf = (documents: typeof rows): number[][] =>
        documents
          .filter((row) => !allowed || allowed[row.first_passage])
          .map((row) => range(row.first_passage, row.passages));
      return new Map([...byName].map(([name, documents]) => [name, passagesOf(documents)]));
    },
  };
}
