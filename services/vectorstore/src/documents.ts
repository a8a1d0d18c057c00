import {
  RunassayError,
  type Collection,
  type DocumentPage,
  type DocumentSummary,
  type StoredDocument,
} from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import { collectionsOf } from "./index/collections.ts";
import { pageOf } from "./index/lookup.ts";
import type { CollectionRow, DocumentRow, Store } from "./index/tables.ts";

const summaryColumns = ["id", "title", "source", "version", "error", "digest", "passages", "updated_at"] as const;

function summaryOf(row: Pick<DocumentRow, (typeof summaryColumns)[number]>): DocumentSummary {
  const { id, title, version, passages } = row;
  const trouble = version > 0 ? "outdated" : "failed";
  return {
    id,
    title,
    source: row.source ?? undefined,
    status: row.error === null ? "indexed" : trouble,
    error: row.error ?? undefined,
    version,
    digest: row.digest ?? undefined,
    passages,
    updatedAt: new Date(row.updated_at).toISOString(),
  };
}

export async function listDocuments(
  { db }: Store,
  collection: CollectionRow,
  { cursor = "", limit = 100 }: { cursor?: string | undefined; limit?: number | undefined },
): Promise<DocumentPage> {
  const rows = await db
    .selectFrom("documents")
    .select(summaryColumns)
    .where("collection", "=", collection.id)
    .where("id", ">", Buffer.from(cursor, "base64url").toString().replaceAll("\0", ""))
    .orderBy("id")
    .limit(pageOf(limit + 1))
    .execute();
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    documents: rows.slice(0, limit).map(summaryOf),
    nextCursor: last && Buffer.from(last.id).toString("base64url"),
  };
}

export async function getDocument({ db }: Store, collection: CollectionRow, id: string): Promise<StoredDocument> {
  const row = await db
    .selectFrom("documents")
    .selectAll()
    .where("collection", "=", collection.id)
    .where("id", "=", id)
    .executeTakeFirst();
  if (!row)
    throw new RunassayError("NOT_FOUND", `Collection "${collection.name}" has no document ${JSON.stringify(id)}.`);
  return { ...summaryOf(row), metadata: trustedJson(row.metadata), text: row.text };
}

export async function listCollections(store: Store, tenant: string): Promise<Collection[]> {
  return (await collectionsOf(store, tenant)).map(({ name, documents, passages, model, dimension }) => ({
    name,
    documents,
    passages,
    model: model ?? undefined,
    dimension: dimension ?? undefined,
  }));
}
