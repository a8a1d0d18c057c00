import { createPrivateKey } from "node:crypto";
import type { Blobs, Database, Receipts } from "@runassay/mesh";
import { blobsService } from "./blobs-service.ts";
import { receiptsService } from "./receipts-service.ts";
import { openEvidenceTables } from "./tables.ts";

export interface Evidence {
  blobs: Blobs;
  receipts: Receipts;
}

export async function openEvidence(options: {
  database: Database;
  /** An Ed25519 private key, as PEM. */
  signingKey: string | Buffer;
  grantKey: Uint8Array;
}): Promise<Evidence> {
  const db = await openEvidenceTables(options.database);
  return {
    blobs: blobsService(db, options.grantKey),
    receipts: await receiptsService(db, createPrivateKey(options.signingKey)),
  };
}
