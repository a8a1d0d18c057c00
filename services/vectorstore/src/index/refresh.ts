import type { DocumentInput, Location } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import { insertRows } from "./bulk.ts";
import { keyed } from "./lookup.ts";
import { recordRow } from "./prepare.ts";
import type { Store } from "./tables.ts";
import { numbersOf, withIds, type Known } from "./write.ts";

/** A document whose text is as it was, with what the collection holds of it. */
export interface Unchanged {
  given: DocumentInput;
  known: Known;
}

/** Those that have moved to another file or row, or have been put right again after a failed update. */
export async function staleAmong(store: Store, collection: number, unchanged: Unchanged[]): Promise<Unchanged[]> {
  const number = unchanged
    .filter(({ given }) => recordRow(given) !== undefined)
    .map(({ known }) => known.first_passage);
  const firsts = await store.db
    .selectFrom("passages")
    .select(["document_id", "location"])
    .where(keyed(store, "passages", { collection, number }))
    .execute();
  const rows = new Map(firsts.map((first) => [first.document_id, trustedJson<Location>(first.location).row]));
  return unchanged.filter(
    ({ given, known }) =>
      known.error !== null || known.source !== (given.source ?? null) || rows.get(given.id) !== recordRow(given),
  );
}

/** Notes where the documents now are, and clears their errors. */
export async function refresh(store: Store, collection: number, stale: Unchanged[]): Promise<void> {
  if (stale.length === 0) return;
  const { db } = store;
  const given = stale.map((document) => document.given);
  for (const [source, documents] of Map.groupBy(given, (document) => document.source ?? null)) {
    await db
      .updateTable("documents")
      .set({ source, error: null })
      .where(withIds(store, collection, documents))
      .execute();
  }
  const rows = new Map(given.map((document) => [document.id, recordRow(document)]));
  const number = stale.flatMap(({ known }) => (rows.get(known.id) === undefined ? [] : numbersOf(known)));
  const passages = await db
    .selectFrom("passages")
    .selectAll()
    .where(keyed(store, "passages", { collection, number }))
    .execute();
  for (const passage of passages) {
    passage.location = JSON.stringify({
      ...trustedJson<Location>(passage.location),
      row: rows.get(passage.document_id),
    });
  }
  await insertRows(
    store,
    "passages",
    passages,
    "on conflict (collection, number) do update set location = excluded.location",
  );
}
