import type { SearchRequest } from "@runassay/core";
import { sql, type AliasedRawBuilder } from "kysely";
import { metadataKeys, readPostings, type Postings } from "../index/lists.ts";
import { keyed } from "../index/lookup.ts";
import type { CollectionRow, DocumentRow, Store } from "../index/tables.ts";
import { cosines, scanSigns, type SignsCache } from "../index/vectors.ts";
import { knownDocuments, numbersOf } from "../index/write.ts";
import { headsIn, namesFrom } from "../text/names.ts";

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
  /** For each name that may stand in the texts' words, the passages of each allowed document that bears it. */
  named(texts: string[][]): Promise<Map<string, number[][]>>;
  passages(numbers: number[]): Promise<Passage[]>;
}

export function readPassages(store: Store, collection: CollectionRow, numbers: number[]): Promise<Passage[]> {
  // A join would leave the planner free to read every document.
  const ofDocument = <Column extends "title" | "version" | "digest">(
    column: Column,
  ): AliasedRawBuilder<DocumentRow[Column], Column> =>
    sql<DocumentRow[Column]>`(select ${sql.ref(column)} from documents
      where collection = passages.collection and id = passages.document_id)`.as(column);
  return store.db
    .selectFrom("passages")
    .select(["number", "document_id as documentId", "start", "location", "text"])
    .select([ofDocument("title"), ofDocument("version"), ofDocument("digest")])
    .where(keyed(store, "passages", { collection: collection.id, number: numbers }))
    .orderBy("number")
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
      values.flatMap((value) => metadataKeys(field, value)),
    );
    return [...lists.values()].map(({ numbers }) => numbers);
  }
  return [...(await knownDocuments(store, collection.id, values)).values()].map(numbersOf);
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

type Named = Pick<DocumentRow, "name_head" | "name" | "first_passage" | "passages">;

/** The most documents that one name leads to. */
const mostNamed = 200;

/** Looks names up by their heads. Under a head that too many share, as "Minutes of the", it asks for whole names. */
async function documentsNamed(store: Store, collection: CollectionRow, texts: string[][]): Promise<Named[]> {
  const read = (key: Record<string, string | string[]>): Promise<Named[]> =>
    store.db
      .selectFrom("documents")
      .select(["name_head", "name", "first_passage", "passages"])
      .where(keyed(store, "documents", { "collection + 0": collection.id, ...key }, mostNamed))
      .execute();
  const byHead = Map.groupBy(await read({ name_head: texts.flatMap(headsIn) }), (row) => row.name_head ?? "");
  for (const [head, { length }] of byHead) {
    if (length < mostNamed) continue;
    const names = texts.flatMap((text) => namesFrom(head, text));
    byHead.set(head, await read({ name_head: head, "substr(name, 1, 150)": names }));
  }
  return [...byHead.values()].flat();
}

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
    async named(texts) {
      const rows = await documentsNamed(store, collection, texts);
      const byName = Map.groupBy(rows, ({ name }) => name ?? "");
      const passagesOf = (documents: Named[]): number[][] =>
        documents.filter((row) => !allowed || allowed[row.first_passage]).map(numbersOf);
      return new Map([...byName].map(([name, documents]) => [name, passagesOf(documents)]));
    },
  };
}
