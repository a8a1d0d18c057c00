import { RunassayError, type ReindexProgress } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import type { Context } from "./context.ts";
import { existingCollection, writing, type CollectionName } from "./index/collections.ts";
import { pageOf } from "./index/lookup.ts";
import type { CollectionRow, Store } from "./index/tables.ts";
import { addVectors, dropVectors, spaceOf } from "./index/vectors.ts";
import { readPassages } from "./search/reader.ts";
import { indexedText } from "./text/chunk.ts";

const stepPassages = 256;

async function numbersFrom({ db }: Store, collection: CollectionRow, from: number): Promise<number[]> {
  const rows = await db
    .selectFrom("passages")
    .select("number")
    .where("collection", "=", collection.id)
    .where("number", ">=", from)
    .orderBy("number")
    .limit(pageOf(stepPassages))
    .execute();
  return rows.map(({ number }) => number);
}

function startOf(collection: CollectionRow, space: string | null): number {
  return collection.next_space === space ? collection.next_space_from : 0;
}

/** Embeds the next passages beside the old index. The step that finds none left switches the collection over. */
export async function reindexStep(
  { store, embedder }: Context,
  name: CollectionName,
  signal?: AbortSignal,
): Promise<ReindexProgress> {
  const model = embedder?.model ?? null;
  const before = await existingCollection(store, name);
  const total = before.passages;
  const dimension = (await embedder?.embed(["dimension"], "passage", signal))?.[0]?.length ?? null;
  const [old, space] = [spaceOf(before), spaceOf({ model, dimension })];
  if (old === space) return { done: total, total, finished: true };

  const from = startOf(before, space);
  const passages = embedder ? await readPassages(store, before, await numbersFrom(store, before, from)) : [];
  const texts = passages.map(({ title, location, text }) => indexedText(title, trustedJson(location), text));
  const vectors = (await embedder?.embed(texts, "passage", signal)) ?? [];

  return writing(store, name, async (tx, collection) => {
    if (collection.id !== before.id)
      throw new RunassayError("CONFLICT", `Collection "${name.collection}" was deleted while it was being re-indexed.`);
    // Another caller took this step meanwhile.
    if (spaceOf(collection) !== old || startOf(collection, space) !== from) return { done: 0, total, finished: false };
    if (collection.next_space !== space && collection.next_space)
      await dropVectors(tx, collection.id, collection.next_space);
    const last = passages.at(-1)?.number ?? from - 1;
    const present = new Set(await numbersFrom(tx, collection, from));
    const rows = passages.flatMap(({ number }, at) =>
      present.has(number) && vectors[at] ? [{ number, vector: vectors[at] }] : [],
    );
    if (space) await addVectors(tx, collection, space, rows);
    Object.assign(collection, { next_space: space, next_space_from: last + 1 });
    if (space && (await numbersFrom(tx, collection, last + 1)).length > 0) {
      const { done } = await tx.db
        .selectFrom("vectors")
        .select((all) => all.fn.countAll<number>().as("done"))
        .where("collection", "=", collection.id)
        .where("space", "=", space)
        .executeTakeFirstOrThrow();
      return { done, total, finished: false };
    }
    if (old) await dropVectors(tx, collection.id, old);
    Object.assign(collection, { model, dimension, next_space: null, next_space_from: 0 });
    return { done: total, total, finished: true };
  });
}
