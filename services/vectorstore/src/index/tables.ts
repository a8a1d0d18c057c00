import { bytesType, openTables, type Database, type Dialect, type Migration } from "@runassay/mesh";
import { sql, type Kysely } from "kysely";

interface Tables {
  collections: {
    /** Random, so that a collection made again under one name is another. Every other table hangs from it. */
    id: number;
    tenant: string;
    name: string;
    analyser: number;
    model: string | null;
    dimension: number | null;
    /** The space of a re-indexing that is under way, and the passage that it has reached. */
    next_space: string | null;
    next_space_from: number;
    /** Raised by every write. A list's version is the revision that last wrote it. */
    revision: number;
    /** Passage numbers are never used twice. */
    next_passage: number;
    /** Those that have been indexed. */
    documents: number;
    passages: number;
    /** The sum of the passages' lengths in terms. */
    length: number;
  };
  documents: {
    collection: number;
    id: string;
    title: string;
    source: string | null;
    /** 0 until it has been indexed. */
    version: number;
    error: string | null;
    /** Of all that decides its passages. */
    fingerprint: string;
    digest: string | null;
    name: string | null;
    name_head: string | null;
    /** Its passages' numbers follow one another. */
    first_passage: number;
    passages: number;
    updated_at: number;
    metadata: string;
    text: string;
  };
  passages: {
    collection: number;
    number: number;
    document_id: string;
    start: number;
    length: number;
    location: string;
    text: string;
    /** The lists that hold it, one a line. */
    keys: string;
  };
  vectors: { collection: number; space: string; number: number; embedding: unknown };
  /** lists.ts says what `data` holds. */
  lists: { collection: number; block: number; key: string; version: number; data: Uint8Array };
}

export type CollectionRow = Tables["collections"];
export type DocumentRow = Tables["documents"];
export type PassageRow = Tables["passages"];

/** The pool or a transaction, with its dialect. */
export interface Store {
  db: Kysely<Tables>;
  dialect: Dialect;
}

const migrations: Migration[] = [
  async (db, dialect) => {
    const postgres = dialect === "postgres";
    if (postgres) await sql`create extension if not exists vector`.execute(db);
    // Byte order is quicker than a locale's, and is SQLite's too.
    const key = sql.raw(postgres ? 'text collate "C"' : "text");
    await sql`create table collections (
      id bigint primary key, tenant text not null, name ${key} not null, analyser integer not null,
      model text, dimension integer, next_space text, next_space_from integer not null,
      revision integer not null, next_passage integer not null, passages integer not null, length bigint not null,
      unique (tenant, name))`.execute(db);
    await sql`create table documents (
      collection bigint not null, id ${key} not null, title text not null, source text, version integer not null,
      error text, fingerprint text not null, digest text, name text, name_head ${key}, first_passage integer not null,
      passages integer not null, updated_at bigint not null, metadata text not null, text text not null,
      primary key (collection, id))`.execute(db);
    await sql`create index documents_by_name on documents (collection, name_head)`.execute(db);
    await sql`create table passages (
      collection bigint not null, number integer not null, document_id ${key} not null, start integer not null,
      length integer not null, location text not null, text text not null, keys text not null,
      primary key (collection, number))`.execute(db);
    await sql`create table vectors (
      collection bigint not null, space ${key} not null, number integer not null,
      embedding ${sql.raw(postgres ? "vector" : "blob")} not null,
      primary key (collection, space, number))`.execute(db);
    await sql`create table lists (
      collection bigint not null, block integer not null, key ${key} not null, version integer not null,
      data ${bytesType(dialect)} not null,
      primary key (collection, block, key)) ${sql.raw(postgres ? "with (fillfactor = 70)" : "")}`.execute(db);
    // Compressing a list each time that it grows costs more than it saves.
    if (postgres) await sql`alter table lists alter data set storage external`.execute(db);
  },
  async (db) => {
    // With `+ 0`, only this index can serve a lookup by name, and it can serve no other. A whole name may not fit in it.
    await sql`drop index documents_by_name`.execute(db);
    await sql`create index documents_by_name
      on documents ((collection + 0), name_head, substr(name, 1, 150))`.execute(db);
    await sql`alter table collections add column documents integer not null default 0`.execute(db);
    await sql`update collections set documents =
      (select count(*) from documents d where d.collection = collections.id and d.version > 0)`.execute(db);
  },
];

export async function openStore(database: Database): Promise<Store> {
  return { db: await openTables<Tables>(database, "vectorstore", migrations), dialect: database.dialect };
}
