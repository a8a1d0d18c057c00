import {
  emptyReport,
  hasCode,
  RunassayError,
  type Changes,
  type DocumentInput,
  type IngestReport,
} from "@runassay/core";
import type { Context } from "./context.ts";
import { among } from "./index/bulk.ts";
import { checkModel, existingCollection, findCollection, writing, type CollectionName } from "./index/collections.ts";
import { fingerprintOf, prepare, type Prepared } from "./index/prepare.ts";
import type { CollectionRow, Store } from "./index/tables.ts";
import { dropVectors } from "./index/vectors.ts";
import { addDocuments, knownDocuments, noteFailures, removeDocuments, type Known } from "./index/write.ts";

function checkDistinct({ documents, delete: unwanted }: Changes): void {
  const seen = new Set(unwanted);
  for (const { id } of documents) {
    if (seen.has(id)) throw new RunassayError("INVALID_INPUT", `The document ${JSON.stringify(id)} is named twice.`);
    seen.add(id);
  }
}

/** An unchanged document may have moved, or have been put right again after a failed update. */
async function refresh(
  store: Store,
  collection: CollectionRow,
  unchanged: DocumentInput[],
  known: Map<string, Known>,
): Promise<void> {
  const { db } = store;
  const stale = unchanged.filter(({ id, source = null }) => known.get(id)?.error || known.get(id)?.source !== source);
  for (const [source, documents] of Map.groupBy(stale, (document) => document.source ?? null)) {
    await db
      .updateTable("documents")
      .set({ source, error: null })
      .where("collection", "=", collection.id)
      .where(
        among(
          store,
          "id",
          documents.map(({ id }) => id),
        ),
      )
      .execute();
  }
  const rows = new Map(
    unchanged.map(({ id, sections }) => [known.get(id)?.first_passage ?? -1, sections?.[0]?.location.row]),
  );
  const recordNumbers = [...rows].flatMap(([number, row]) => (row === undefined ? [] : [number]));
  const firsts = await db
    .selectFrom("passages")
    .select(["number", "document_id", "location"])
    .where("collection", "=", collection.id)
    .where(among(store, "number", recordNumbers))
    .execute();
  for (const { number, document_id, location } of firsts) {
    const moved = JSON.stringify({ row: rows.get(number) });
    if (moved === location) continue;
    await db
      .updateTable("passages")
      .set({ location: moved })
      .where("collection", "=", collection.id)
      .where("number", ">=", number)
      .where("number", "<", number + (known.get(document_id)?.passages ?? 0))
      .execute();
  }
}

/** A collection without passages takes whatever model comes. */
async function adoptModel(
  store: Store,
  collection: CollectionRow,
  model: string | null,
  dimension: number | undefined,
): Promise<void> {
  checkModel(collection, model, dimension);
  if (collection.passages > 0) return;
  if (collection.next_space) await dropVectors(store, collection.id, collection.next_space);
  Object.assign(collection, { model, dimension: dimension ?? null, next_space: null });
}

/** Embeds what is new first, then swaps it in with one transaction. So a failure leaves every old version whole. */
export async function applyChanges(
  context: Context,
  name: CollectionName,
  changes: Changes,
  signal?: AbortSignal,
): Promise<IngestReport> {
  const { store, embedder, chunking } = context;
  checkDistinct(changes);
  const onlyDeletes = changes.documents.length + changes.failures.length === 0 && changes.delete.length > 0;
  const before = await (onlyDeletes ? existingCollection : findCollection)(store, name);
  const ids = changes.documents.map(({ id }) => id);
  const seen = await knownDocuments(store, before?.id ?? -1, ids);

  const report = { ...emptyReport(), failed: [...changes.failures] };
  const [fresh, unchanged] = [[] as Prepared[], [] as DocumentInput[]];
  for (const document of changes.documents) {
    const fingerprint = fingerprintOf(document, chunking);
    if (seen.get(document.id)?.fingerprint === fingerprint) {
      unchanged.push(document);
      continue;
    }
    const prepared = prepare(document, fingerprint, chunking);
    if (prepared.passages.length > 0) fresh.push(prepared);
    else report.failed.push({ id: document.id, source: document.source, error: "It has no text." });
  }

  const model = embedder?.model ?? null;
  const texts = fresh.flatMap(({ passages }) => passages.map(({ indexed }) => indexed));
  const mismatched = before && before.passages > 0 && before.model !== model;
  let vectors: Float32Array[] = [];
  try {
    // With the wrong model, one text is enough to learn its dimension for the error.
    if (embedder && texts.length > 0)
      vectors = await embedder.embed(mismatched ? texts.slice(0, 1) : texts, "passage", signal);
  } catch (cause) {
    if (!hasCode(cause, "UNAVAILABLE")) throw cause;
    const failures = fresh.map(({ id, source }) => ({ id, source: source ?? undefined, error: cause.message }));
    await writing(store, name, (tx, collection) => noteFailures(tx, collection, failures));
    throw cause;
  }
  if (before && texts.length > 0) checkModel(before, model, vectors[0]?.length);

  await writing(store, name, async (tx, collection) => {
    const known = await knownDocuments(tx, collection.id, [...ids, ...changes.delete]);
    const held = (list: string[]): Known[] => [...new Set(list)].flatMap((id) => known.get(id) ?? []);
    if (fresh.length > 0) await adoptModel(tx, collection, model, vectors[0]?.length);
    await removeDocuments(tx, collection, held([...fresh.map(({ id }) => id), ...changes.delete]));
    const versioned = fresh.map((document) => ({ ...document, version: (known.get(document.id)?.version ?? 0) + 1 }));
    await addDocuments(tx, collection, versioned, vectors);
    await refresh(tx, collection, unchanged, known);
    await noteFailures(tx, collection, report.failed);
    report.added = versioned.filter(({ version }) => version === 1).length;
    report.updated = versioned.length - report.added;
    report.deleted = held(changes.delete).filter(({ version }) => version > 0).length;
  });
  return { ...report, unchanged: unchanged.length };
}
