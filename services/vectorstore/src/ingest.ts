import { emptyReport, hasCode, RunassayError, type Changes, type IngestReport } from "@runassay/core";
import type { Context } from "./context.ts";
import { holdHeap } from "./heap.ts";
import { checkModel, existingCollection, findCollection, writing, type CollectionName } from "./index/collections.ts";
import { fingerprintOf, prepare, type Prepared } from "./index/prepare.ts";
import { refresh, staleAmong, type Unchanged } from "./index/refresh.ts";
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
  holdHeap(changes.documents);
  const onlyDeletes = changes.documents.length + changes.failures.length === 0 && changes.delete.length > 0;
  const before = await (onlyDeletes ? existingCollection : findCollection)(store, name);
  const ids = changes.documents.map(({ id }) => id);
  const seen = await knownDocuments(store, before?.id ?? -1, ids);

  const report = { ...emptyReport(), failed: [...changes.failures] };
  const [fresh, unchanged] = [[] as Prepared[], [] as Unchanged[]];
  for (const document of changes.documents) {
    const fingerprint = fingerprintOf(document, chunking);
    const known = seen.get(document.id);
    if (known?.fingerprint === fingerprint) {
      unchanged.push({ given: document, known });
      continue;
    }
    const prepared = prepare(document, fingerprint, chunking);
    if (prepared.passages.length > 0) fresh.push(prepared);
    else report.failed.push({ id: document.id, source: document.source, error: "It has no text." });
  }
  report.unchanged = unchanged.length;
  const stale = await staleAmong(store, before?.id ?? -1, unchanged);
  if (before && fresh.length + stale.length + report.failed.length + changes.delete.length === 0) return report;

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
    // Another writer may have replaced one since, and then has the last word.
    const still = stale.flatMap(({ given, known: was }) =>
      held([was.id]).flatMap((now) => (now.fingerprint === was.fingerprint ? { given, known: now } : [])),
    );
    await refresh(tx, collection.id, still);
    await noteFailures(tx, collection, report.failed);
    report.added = versioned.filter(({ version }) => version === 1).length;
    report.updated = versioned.length - report.added;
    report.deleted = held(changes.delete).filter(({ version }) => version > 0).length;
  });
  return report;
}
