import { createHash, hash, randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { Digest, formatBytes, hasCode, limits, RunassayError } from "@runassay/core";
import { batched } from "@runassay/mesh";
import { sql } from "kysely";
import { chunkBytes, databaseShelf, inChunks, type Shelf } from "./shelf.ts";
import type { BlobRow, Db } from "./tables.ts";

const checksumBytes = 32;
/** `used_at` moves no more often than this, so that most uses write nothing. */
const usedAtGrainMs = 3_600_000;

/** No upload lasts this long, so older chunks without a blob are a crash's. */
const abandonedMs = 86_400_000;

/** Storing a blob again reads the first copy back, up to this size. */
const mostRepairedBytes = 8 * 1024 * 1024;

/** How an upload's id starts, so that ids sort by age. */
const uploadIdAt = (ms: number): string => ms.toString(16).padStart(12, "0");

export interface BlobRef {
  tenant: string;
  digest: string;
}

export interface Store {
  db: Db;
  /** Where new blobs go, if not into the database. Older ones stay where they are. */
  bucket?: Shelf | undefined;
}

function shelfOf({ db, bucket }: Store, { shelf, digest }: BlobRow): Shelf {
  if (shelf === "database") return databaseShelf(db);
  if (bucket) return bucket;
  throw new RunassayError("UNAVAILABLE", `${digest} is in a bucket, and none is configured. Set artifacts.s3 again.`);
}

const keyOf = ({ tenant, digest }: BlobRef): string => `${tenant} ${digest}`;

/** Stores a blob's row, unless there is one, and gives the upload that the stored row names. */
const keep = batched(
  async (db: Db, rows: BlobRow[]) => {
    // A statement may touch a row only once, and two statements must lock their rows in one order.
    const distinct = [...new Map(rows.map((row) => [keyOf(row), row]))].toSorted(([a], [b]) => (a < b ? -1 : 1));
    const kept = await db
      .insertInto("blobs")
      .values(distinct.map(([, row]) => row))
      .onConflict((conflict) => conflict.columns(["tenant", "digest"]).doUpdateSet({ used_at: Date.now() }))
      .returning(["tenant", "digest", "upload_id"])
      .execute();
    const uploads = new Map(kept.map((row) => [keyOf(row), row.upload_id]));
    return rows.map((row) => uploads.get(keyOf(row)));
  },
  ({ tail }) => tail.length,
);

export async function writeBlob(
  { db, bucket }: Store,
  tenant: string,
  content: AsyncIterable<Uint8Array>,
): Promise<{ digest: string; sizeBytes: number }> {
  const shelf = bucket ?? databaseShelf(db);
  const upload = { tenant, upload_id: uploadIdAt(Date.now()) + randomUUID() };
  const whole = createHash("sha256");
  const checksums: Buffer[] = [];
  let sizeBytes = 0;
  async function* measured(): AsyncIterable<Uint8Array> {
    for await (const chunk of inChunks(content)) {
      if ((sizeBytes += chunk.length) > limits.blobBytes) {
        throw new RunassayError("TOO_LARGE", `An artifact may be at most ${formatBytes(limits.blobBytes)}.`);
      }
      whole.update(chunk);
      checksums.push(hash("sha256", chunk, "buffer"));
      yield chunk;
    }
  }

  const tail = await shelf.write(upload, measured()).catch(async (error: unknown) => {
    // The first failure is the one to report.
    await shelf.drop(upload, db).catch(() => undefined);
    throw error;
  });
  const digest = `sha256:${whole.digest("hex")}`;
  const row = {
    ...upload,
    digest,
    size_bytes: sizeBytes,
    checksums: Buffer.concat(checksums),
    tail,
    shelf: shelf.name,
    used_at: Date.now(),
  };
  // If this answer is lost the row may still have been stored, so the bytes must stay.
  const isSpare = (await keep(db, row)) !== upload.upload_id && !(await repair({ db, bucket }, row));
  if (isSpare && (bucket || checksums.length > 1)) await shelf.drop(upload, db);
  return { digest, sizeBytes };
}

/** Puts a second upload of a blob in the place of the first, if that is corrupt. Says whether it did. */
async function repair(store: Store, fresh: BlobRow): Promise<boolean> {
  if (fresh.size_bytes > mostRepairedBytes) return false;
  const ref = { tenant: fresh.tenant, digest: fresh.digest };
  const isCorrupt = await buffer(readBlobRange(store, ref, {})).then(
    () => false,
    (error: unknown) => hasCode(error, "CORRUPT_DATA"),
  );
  if (!isCorrupt) return false;
  const old = await findBlob(store.db, ref);
  const { numUpdatedRows } = await store.db
    .updateTable("blobs")
    .set(fresh)
    .where((row) => row.and({ ...ref, upload_id: old.upload_id }))
    .executeTakeFirstOrThrow();
  if (numUpdatedRows > 0n) await shelfOf(store, old).drop(old, store.db);
  return numUpdatedRows > 0n;
}

async function findBlob(db: Db, { tenant, digest }: BlobRef): Promise<BlobRow> {
  const query = db.selectFrom("blobs").selectAll().where("tenant", "=", tenant).where("digest", "=", digest);
  const blob = Digest.safeParse(digest).success && (await query.executeTakeFirst());
  if (!blob) throw new RunassayError("NOT_FOUND", `Nothing is stored as ${digest}.`);
  return blob;
}

/** A service asks this of a blob that a run is about to use, so it also puts off the blob's expiry. */
export async function blobSize({ db }: Store, ref: BlobRef): Promise<number> {
  const { size_bytes, used_at } = await findBlob(db, ref);
  if (Date.now() - used_at > usedAtGrainMs) {
    await db
      .updateTable("blobs")
      .set({ used_at: Date.now() })
      .where((row) => row.and(ref))
      .execute();
  }
  return size_bytes;
}

/** Checks each chunk before giving it. A read of the whole blob is also held to its digest before the last one. */
export async function* readBlobRange(
  store: Store,
  ref: BlobRef,
  { offset = 0, length = Infinity }: { offset?: number | undefined; length?: number | undefined },
): AsyncIterable<Uint8Array> {
  const blob = await findBlob(store.db, ref);
  const end = Math.min(offset + length, blob.size_bytes);
  if (offset >= end) return;
  const whole = offset === 0 && end === blob.size_bytes ? createHash("sha256") : undefined;
  const last = Math.floor((end - 1) / chunkBytes);
  let position = Math.floor(offset / chunkBytes);

  for await (const data of shelfOf(store, blob).read(blob, position, last)) {
    const checksum = blob.checksums.subarray(position * checksumBytes, (position + 1) * checksumBytes);
    if (!hash("sha256", data, "buffer").equals(checksum)) break;
    whole?.update(data);
    if (whole && position === last && `sha256:${whole.digest("hex")}` !== ref.digest) break;
    const start = position * chunkBytes;
    yield data.subarray(Math.max(0, offset - start), end - start);
    if (position++ === last) return;
  }
  throw new RunassayError("CORRUPT_DATA", `${ref.digest} no longer matches its checksum. Restore it from a backup.`);
}

/** Deletes every blob that was last stored or used before the time, and what broken uploads left. */
export async function expireBlobs(store: Store, beforeMs: number, signal?: AbortSignal): Promise<void> {
  const { db } = store;
  const owners = db
    .selectFrom("blobs")
    .select("digest")
    .where("upload_id", "=", sql.ref<string>("blob_chunks.upload_id"));
  await db
    .deleteFrom("blob_chunks")
    .where("upload_id", "<", uploadIdAt(Date.now() - abandonedMs))
    .where((row) => row.not(row.exists(owners)))
    .execute();
  const oldest = db.selectFrom("blobs").select(["tenant", "digest"]).where("used_at", "<", beforeMs).orderBy("used_at");
  for (;;) {
    const match = await oldest.limit(1).executeTakeFirst();
    if (!match || signal?.aborted) return;
    // The row comes back if its bytes cannot be deleted, so none are left without one.
    await db.transaction().execute(async (tx) => {
      const expired = tx
        .deleteFrom("blobs")
        .where((row) => row.and(match))
        .where("used_at", "<", beforeMs);
      const blob = await expired.returningAll().executeTakeFirst();
      if (blob) await shelfOf(store, blob).drop(blob, tx);
    });
  }
}
