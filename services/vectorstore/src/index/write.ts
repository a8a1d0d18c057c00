import type { DocumentFailure } from "@runassay/core";
import type { RawBuilder, SqlBool } from "kysely";
import { terms } from "../text/analyse.ts";
import { nameOf } from "../text/names.ts";
import { insertRows, range } from "./bulk.ts";
import { Additions, metadataKeys, posting, postingBytes, removeEntries } from "./lists.ts";
import { keyed } from "./lookup.ts";
import type { Prepared } from "./prepare.ts";
import type { CollectionRow, DocumentRow, PassageRow, Store } from "./tables.ts";
import { addVectors, signsKey, signsWidth, spaceOf } from "./vectors.ts";

export type Known = Pick<
  DocumentRow,
  "id" | "version" | "fingerprint" | "source" | "error" | "first_passage" | "passages"
>;

/** The condition for a collection's documents with these ids. */
export function withIds(store: Store, collection: number, documents: { id: string }[]): RawBuilder<SqlBool> {
  return keyed(store, "documents", { collection, id: documents.map(({ id }) => id) });
}

export function numbersOf(document: Pick<DocumentRow, "first_passage" | "passages">): number[] {
  return range(document.first_passage, document.passages);
}

export async function knownDocuments(store: Store, collection: number, ids: string[]): Promise<Map<string, Known>> {
  const rows = await store.db
    .selectFrom("documents")
    .select(["id", "version", "fingerprint", "source", "error", "first_passage", "passages"])
    .where(keyed(store, "documents", { collection, id: ids }))
    .execute();
  return new Map(rows.map((row) => [row.id, row]));
}

/** Takes documents out, with their passages, postings, vectors and names. */
export async function removeDocuments(store: Store, collection: CollectionRow, documents: Known[]): Promise<void> {
  if (documents.length === 0) return;
  const { db } = store;
  const numbered = { collection: collection.id, number: documents.flatMap(numbersOf) };
  const passages = await db
    .deleteFrom("passages")
    .where(keyed(store, "passages", numbered))
    .returning(["number", "length", "keys"])
    .execute();
  const spaces = [spaceOf(collection), collection.next_space].filter((space) => space !== null);
  const signs = spaces.map(signsKey);
  await removeEntries(
    store,
    collection,
    passages.map(({ number, keys }) => ({ number, keys: [...keys.split("\n"), ...signs] })),
    (key, data) => (signs.includes(key) ? signsWidth(data) : postingBytes),
  );
  await db
    .deleteFrom("vectors")
    .where(keyed(store, "vectors", { ...numbered, space: spaces }))
    .execute();
  await db
    .deleteFrom("documents")
    .where(withIds(store, collection.id, documents))
    .execute();
  collection.documents -= documents.filter(({ version }) => version > 0).length;
  collection.passages -= passages.length;
  collection.length -= passages.reduce((sum, { length }) => sum + length, 0);
}

/** Adds documents that the collection does not hold. `vectors` has one for each of their passages, or none. */
export async function addDocuments(
  store: Store,
  collection: CollectionRow,
  documents: (Prepared & { version: number })[],
  vectors: Float32Array[],
): Promise<void> {
  const from = collection.next_passage;
  const [documentRows, passageRows, additions] = [[] as DocumentRow[], [] as PassageRow[], new Additions()];
  for (const { passages, metadata, ...document } of documents) {
    const named = nameOf(document.title);
    documentRows.push({
      ...document,
      collection: collection.id,
      error: null,
      name: named?.name ?? null,
      name_head: named?.head ?? null,
      first_passage: collection.next_passage,
      passages: passages.length,
      updated_at: Date.now(),
      metadata: JSON.stringify(metadata),
    });
    const fieldKeys = Object.entries(metadata).flatMap(([field, value]) => metadataKeys(field, value));
    for (const { start, location, text, indexed } of passages) {
      const number = collection.next_passage++;
      const all = terms(indexed);
      const counts = new Map(fieldKeys.map((key) => [key, 1]));
      for (const term of all) counts.set(term, (counts.get(term) ?? 0) + 1);
      for (const [key, count] of counts) additions.add(key, number, posting(count, all.length));
      passageRows.push({
        collection: collection.id,
        number,
        document_id: document.id,
        start,
        length: all.length,
        location: JSON.stringify(location),
        text,
        keys: [...counts.keys()].join("\n"),
      });
      collection.length += all.length;
    }
  }
  collection.documents += documents.length;
  collection.passages += passageRows.length;
  await insertRows(store, "documents", documentRows);
  await insertRows(store, "passages", passageRows);
  await additions.write(store, collection);
  const space = spaceOf(collection);
  if (!space) return;
  await addVectors(
    store,
    collection,
    space,
    vectors.map((vector, at) => ({ number: from + at, vector })),
  );
}

/** Lists each failure under its document, whose last good version stays. */
export async function noteFailures(
  store: Store,
  collection: CollectionRow,
  failures: DocumentFailure[],
): Promise<void> {
  const blank = { title: "", version: 0, fingerprint: "", first_passage: 0, passages: 0, metadata: "{}", text: "" };
  const rows = new Map(
    failures.map(({ id, source = null, error }) => [
      id,
      { ...blank, collection: collection.id, id, source, error, updated_at: Date.now() },
    ]),
  );
  await insertRows(
    store,
    "documents",
    [...rows.values()],
    "on conflict (collection, id) do update set error = excluded.error",
  );
}
