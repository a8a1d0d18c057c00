import { randomInt } from "node:crypto";
import { RunassayError } from "@runassay/core";
import { sql } from "kysely";
import { analyserVersion } from "../text/analyse.ts";
import type { CollectionRow, Store } from "./tables.ts";

export interface CollectionName {
  tenant: string;
  collection: string;
}

export function findCollection(
  { db }: Store,
  { tenant, collection }: CollectionName,
): Promise<CollectionRow | undefined> {
  return db
    .selectFrom("collections")
    .selectAll()
    .where("tenant", "=", tenant)
    .where("name", "=", collection)
    .executeTakeFirst();
}

export function collectionsOf({ db }: Store, tenant: string): Promise<CollectionRow[]> {
  return db.selectFrom("collections").selectAll().where("tenant", "=", tenant).orderBy("name").execute();
}

export async function existingCollection(store: Store, name: CollectionName): Promise<CollectionRow> {
  const found = await findCollection(store, name);
  if (found) return found;
  const others = (await collectionsOf(store, name.tenant)).slice(0, 20).map((other) => other.name);
  const hint =
    others.length > 0 ? `There are: ${others.join(", ")}.` : "Make one with: runassay ingest --collection NAME PATH";
  throw new RunassayError("NOT_FOUND", `There is no collection "${name.collection}". ${hint}`);
}

/** Reads a collection as it stands at one moment, whatever is written meanwhile. It holds up no other process. */
export function reading<Result>(
  { db, dialect }: Store,
  name: CollectionName,
  read: (store: Store, collection: CollectionRow) => Promise<Result>,
): Promise<Result> {
  return db.connection().execute(async (connection) => {
    const mode = dialect === "postgres" ? "isolation level repeatable read read only" : "deferred";
    await sql`begin ${sql.raw(mode)}`.execute(connection);
    try {
      const snapshot = { db: connection, dialect };
      return await read(snapshot, await existingCollection(snapshot, name));
    } finally {
      await sql`rollback`.execute(connection);
    }
  });
}

/**
 * Changes a collection in one transaction, making it if need be. Writers take turns at its row.
 * What `change` sets in that row is stored with the rest.
 */
export function writing<Result>(
  { db, dialect }: Store,
  { tenant, collection: name }: CollectionName,
  change: (store: Store, collection: CollectionRow) => Promise<Result>,
): Promise<Result> {
  return db.transaction().execute(async (tx) => {
    const empty = { revision: 1, next_passage: 0, next_space_from: 0, documents: 0, passages: 0, length: 0 };
    const row = await tx
      .insertInto("collections")
      .values({ id: randomInt(2 ** 47), tenant, name, analyser: analyserVersion, ...empty })
      .onConflict((conflict) =>
        conflict.columns(["tenant", "name"]).doUpdateSet((old) => ({ revision: old("collections.revision", "+", 1) })),
      )
      .returningAll()
      .executeTakeFirstOrThrow();
    const result = await change({ db: tx, dialect }, row);
    await tx.updateTable("collections").set(row).where("id", "=", row.id).execute();
    return result;
  });
}

export async function deleteCollection(store: Store, name: CollectionName): Promise<void> {
  await existingCollection(store, name);
  await writing(store, name, async ({ db }, { id }) => {
    for (const table of ["lists", "vectors", "passages", "documents"] as const) {
      await db.deleteFrom(table).where("collection", "=", id).execute();
    }
    await db.deleteFrom("collections").where("id", "=", id).execute();
  });
}

function describe(model: string | null, dimension?: number | null): string {
  if (!model) return "no embedding model";
  return dimension ? `${model} (${dimension} dimensions)` : model;
}

/** Vectors of two models are never compared, even at one dimension. */
export function checkModel(collection: CollectionRow, model: string | null, dimension?: number): void {
  const same = collection.model === model && (!dimension || dimension === collection.dimension);
  if (same || collection.passages === 0) return;
  throw new RunassayError(
    "CONFLICT",
    `Collection "${collection.name}" was indexed with ${describe(collection.model, collection.dimension)}, but the store now has ${describe(model, dimension)}. ` +
      `Nothing was changed. Go back to the first, or re-index: runassay collections reindex ${collection.name}`,
  );
}
