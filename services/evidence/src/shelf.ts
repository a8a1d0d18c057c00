import type { BlobRow, Db } from "./tables.ts";

/** Part of the stored format: a page is read and checked in pieces of this size. */
export const chunkBytes = 512 * 1024;

export type Upload = Pick<BlobRow, "tenant" | "upload_id">;

/** Where blobs' bytes lie. Their rows, with the checksums, are always in the database. */
export interface Shelf {
  readonly name: BlobRow["shelf"];
  /** Takes what `inChunks` gives. Returns the bytes that the row itself must hold. */
  write(upload: Upload, chunks: AsyncIterable<Uint8Array>): Promise<Uint8Array>;
  /** The chunks from `first` to `last`. It ends early where one is missing. */
  read(blob: BlobRow, first: number, last: number): AsyncIterable<Uint8Array>;
  drop(upload: Upload, tx: Db): Promise<void>;
}

/** Whole chunks, and then the tail, which may be empty. */
export async function* inChunks(content: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  let pending: Uint8Array[] = [];
  let pendingBytes = 0;
  for await (const piece of content) {
    pending.push(piece);
    if ((pendingBytes += piece.length) < chunkBytes) continue;
    let rest = Buffer.concat(pending);
    for (; rest.length >= chunkBytes; rest = rest.subarray(chunkBytes)) yield rest.subarray(0, chunkBytes);
    [pending, pendingBytes] = [[rest], rest.length];
  }
  yield Buffer.concat(pending);
}

/** The tail stays in the blob's row, so most blobs are one row. */
export function databaseShelf(db: Db): Shelf {
  return {
    name: "database",
    async write(upload, chunks) {
      let position = 0;
      let tail: Uint8Array = Buffer.alloc(0);
      for await (const data of chunks) {
        if (data.length < chunkBytes) tail = data;
        else
          await db
            .insertInto("blob_chunks")
            .values({ ...upload, position: position++, data })
            .execute();
      }
      return tail;
    },
    async *read(blob, first, last) {
      const chunks = db.selectFrom("blob_chunks").select("data").where("upload_id", "=", blob.upload_id);
      for (let position = first; position <= last; position++) {
        const isTail = (position + 1) * chunkBytes > blob.size_bytes;
        const data = isTail ? blob.tail : (await chunks.where("position", "=", position).executeTakeFirst())?.data;
        if (!data) return;
        yield data;
      }
    },
    async drop({ upload_id }, tx) {
      await tx.deleteFrom("blob_chunks").where("upload_id", "=", upload_id).execute();
    },
  };
}
