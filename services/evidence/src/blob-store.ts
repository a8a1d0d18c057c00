import { createHash, hash, randomUUID } from "node:crypto";
import { Digest, formatBytes, limits, RunassayError } from "@runassay/core";
import type { BlobRow, Db } from "./tables.ts";

/** Part of the stored format: a page is read and checked in pieces of this size. */
const chunkBytes = 512 * 1024;
const checksumBytes = 32;

export interface BlobRef {
  tenant: string;
  digest: string;
}

export async function writeBlob(
  db: Db,
  tenant: string,
  content: AsyncIterable<Uint8Array>,
): Promise<{ digest: string; sizeBytes: number }> {
  const upload = { tenant, upload_id: randomUUID() };
  const whole = createHash("sha256");
  const checksums: Buffer[] = [];
  let pending: Uint8Array[] = [];
  let sizeBytes = 0;
  let [chunked, kept] = [false, false];
  try {
    for await (const piece of content) {
      if ((sizeBytes += piece.length) > limits.blobBytes) {
        throw new RunassayError("TOO_LARGE", `An artifact may be at most ${formatBytes(limits.blobBytes)}.`);
      }
      whole.update(piece);
      pending.push(piece);
      if (sizeBytes < (checksums.length + 1) * chunkBytes) continue;
      let rest = Buffer.concat(pending);
      for (; rest.length >= chunkBytes; rest = rest.subarray(chunkBytes)) {
        const chunk = { ...upload, position: checksums.length, data: rest.subarray(0, chunkBytes) };
        chunked = true;
        await db.insertInto("blob_chunks").values(chunk).execute();
        checksums.push(hash("sha256", chunk.data, "buffer"));
      }
      pending = [rest];
    }
    const tail = Buffer.concat(pending);
    const digest = `sha256:${whole.digest("hex")}`;
    // If the insert's answer is lost it may still have happened, so the chunks must stay.
    kept = true;
    const inserted = await db
      .insertInto("blobs")
      .values({
        ...upload,
        digest,
        size_bytes: sizeBytes,
        checksums: Buffer.concat([...checksums, hash("sha256", tail, "buffer")]),
        tail,
        created_at: Date.now(),
      })
      .onConflict((conflict) => conflict.doNothing())
      .returning("digest")
      .executeTakeFirst();
    kept = inserted !== undefined;
    return { digest, sizeBytes };
  } finally {
    if (chunked && !kept) await db.deleteFrom("blob_chunks").where("upload_id", "=", upload.upload_id).execute();
  }
}

async function findBlob(db: Db, { tenant, digest }: BlobRef): Promise<BlobRow> {
  const query = db.selectFrom("blobs").selectAll().where("tenant", "=", tenant).where("digest", "=", digest);
  const blob = Digest.safeParse(digest).success && (await query.executeTakeFirst());
  if (!blob) throw new RunassayError("NOT_FOUND", `Nothing is stored as ${digest}.`);
  return blob;
}

export async function blobSize(db: Db, ref: BlobRef): Promise<number> {
  return (await findBlob(db, ref)).size_bytes;
}

/** Checks each chunk before giving it. A read of the whole blob is also held to its digest before the last one. */
export async function* readBlobRange(
  db: Db,
  ref: BlobRef,
  { offset = 0, length = Infinity }: { offset?: number | undefined; length?: number | undefined },
): AsyncIterable<Uint8Array> {
  const blob = await findBlob(db, ref);
  const end = Math.min(offset + length, blob.size_bytes);
  if (offset >= end) return;
  const whole = offset === 0 && end === blob.size_bytes ? createHash("sha256") : undefined;
  const corrupt = (): RunassayError =>
    new RunassayError("CORRUPT_DATA", `${ref.digest} no longer matches its checksum. Restore it from a backup.`);
  const chunks = db.selectFrom("blob_chunks").select("data").where("upload_id", "=", blob.upload_id);

  for (let position = Math.floor(offset / chunkBytes); position * chunkBytes < end; position++) {
    const start = position * chunkBytes;
    const isTail = start + chunkBytes > blob.size_bytes;
    const data = isTail ? blob.tail : (await chunks.where("position", "=", position).executeTakeFirst())?.data;
    const checksum = blob.checksums.subarray(position * checksumBytes, (position + 1) * checksumBytes);
    if (!data || !hash("sha256", data, "buffer").equals(checksum)) throw corrupt();
    whole?.update(data);
    if (whole && start + chunkBytes >= end && `sha256:${whole.digest("hex")}` !== ref.digest) throw corrupt();
    yield data.subarray(Math.max(0, offset - start), end - start);
  }
}
