import { Readable } from "node:stream";
import { DeleteObjectCommand, GetObjectCommand, NoSuchKey, S3Client, S3ServiceException } from "@aws-sdk/client-s3";
import { Upload as MultipartUpload } from "@aws-sdk/lib-storage";
import { RunassayError } from "@runassay/core";
import { chunkBytes, inChunks, type Shelf, type Upload } from "./shelf.ts";

export interface BucketOptions {
  bucket: string;
  prefix: string;
  /** For a server other than Amazon's. */
  endpoint?: string | undefined;
}

/** One plain object for each blob, in S3-compatible storage. Region and credentials come from the AWS variables. */
export function bucketShelf({ bucket, prefix, endpoint }: BucketOptions): Shelf {
  const client = new S3Client({
    endpoint,
    forcePathStyle: endpoint !== undefined,
    // We keep checksums of our own, and other servers refuse some of the SDK's.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    // A slow reader holds its connection, so their number must not be capped.
    requestHandler: {
      connectionTimeout: 10_000,
      httpAgent: { maxSockets: Infinity },
      httpsAgent: { maxSockets: Infinity },
    },
  });
  const placeOf = ({ tenant, upload_id }: Upload): { Bucket: string; Key: string } => ({
    Bucket: bucket,
    Key: `${prefix}${tenant}/${upload_id}`,
  });
  function unavailable(cause: unknown): never {
    if (cause instanceof RunassayError) throw cause;
    const why = cause instanceof S3ServiceException ? cause.name : "no answer";
    throw new RunassayError("UNAVAILABLE", `The artifact bucket failed (${why}). Try again.`, { cause });
  }

  return {
    name: "bucket",
    async write(upload, chunks) {
      const params = { ...placeOf(upload), Body: Readable.from(chunks, { highWaterMark: 1 }) };
      await new MultipartUpload({ client, params, queueSize: 2 }).done().catch(unavailable);
      return Buffer.alloc(0);
    },
    async *read(blob, first, last) {
      const Range = `bytes=${first * chunkBytes}-${Math.min((last + 1) * chunkBytes, blob.size_bytes) - 1}`;
      try {
        const { Body } = await client.send(new GetObjectCommand({ ...placeOf(blob), Range }));
        if (Body instanceof Readable) yield* inChunks(Body);
      } catch (error) {
        if (!(error instanceof NoSuchKey)) unavailable(error);
      }
    },
    async drop(upload) {
      await client.send(new DeleteObjectCommand(placeOf(upload))).catch(unavailable);
    },
  };
}
