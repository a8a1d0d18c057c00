import { createPrivateKey } from "node:crypto";
import type { Blobs, Database, Receipts } from "@runassay/mesh";
import { expireBlobs } from "./blob-store.ts";
import { blobsService } from "./blobs-service.ts";
import { receiptsService } from "./receipts-service.ts";
import type { Shelf } from "./shelf.ts";
import { openEvidenceTables } from "./tables.ts";

export interface Evidence {
  blobs: Blobs;
  receipts: Receipts;
  /** Deletes every blob that was last stored or used before the time. Receipts stay. */
  expire: (beforeMs: number, signal?: AbortSignal) => Promise<void>;
}

export async function openEvidence(options: {
  database: Database;
  /** An Ed25519 private key, as PEM. */
  signingKey: string | Buffer;
  grantKey: Uint8Array;
  bucket?: Shelf | undefined;
}): Promise<Evidence> {
  const db = await openEvidenceTables(options.database);
  const store = { db, bucket: options.bucket };
  return {
    expire: (beforeMs, signal) => expireBlobs(store, beforeMs, signal),
    blobs: blobsService(store, options.grantKey),
    receipts: await receiptsService(db, createPrivateKey(options.signingKey)),
  };
}
