import { bytesType, openTables, type Database, type Migration } from "@runassay/mesh";
import { sql, type Kysely } from "kysely";

interface Tables {
  /** A blob is its whole chunks, then its tail. shelf.ts says where they lie. */
  blobs: {
    tenant: string;
    digest: string;
    size_bytes: number;
    upload_id: string;
    /** The SHA-256 of each chunk and of the tail, one after the other. */
    checksums: Uint8Array;
    tail: Uint8Array;
    shelf: "database" | "bucket";
    /** When it was last stored, or named as a run's input. */
    used_at: number;
  };
  blob_chunks: { tenant: string; upload_id: string; position: number; data: Uint8Array };
  receipts: { tenant: string; run_id: string; envelope: string };
  /** Every public key that ever signed here, so that old receipts still check. */
  receipt_keys: { key_id: string; public_key: string; created_at: number };
}

export type BlobRow = Tables["blobs"];
export type ReceiptRow = Tables["receipts"];
export type Db = Kysely<Tables>;

const migrations: Migration[] = [
  async (db, dialect) => {
    const bytes = bytesType(dialect);
    await sql`create table blobs (
      tenant text not null, digest text not null, size_bytes bigint not null, upload_id text not null,
      shelf text not null, used_at bigint not null, checksums ${bytes} not null, tail ${bytes} not null,
      primary key (tenant, digest))`.execute(db);
    await sql`create index blobs_by_use on blobs (used_at)`.execute(db);
    await sql`create table blob_chunks (
      tenant text not null, upload_id text not null, position integer not null, data ${bytes} not null,
      primary key (upload_id, position))`.execute(db);
    await sql`create table receipts (
      tenant text not null, run_id text not null, envelope text not null, primary key (tenant, run_id))`.execute(db);
    await sql`create table receipt_keys (
      key_id text primary key, public_key text not null, created_at bigint not null)`.execute(db);
  },
];

export function openEvidenceTables(database: Database): Promise<Db> {
  return openTables<Tables>(database, "evidence", migrations);
}
