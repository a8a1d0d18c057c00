import { openTables, type Database, type Migration } from "@runassay/mesh";
import { sql, type Kysely } from "kysely";

interface Tables {
  tenants: { name: string; created_at: number };
  api_keys: { sha256: string; tenant: string; created_at: number };
}

export type Db = Kysely<Tables>;

const migrations: Migration[] = [
  async (db) => {
    await sql`create table tenants (name text primary key, created_at bigint not null)`.execute(db);
    await sql`create table api_keys (sha256 text primary key, tenant text not null, created_at bigint not null)`.execute(
      db,
    );
  },
];

export function openEdgeTables(database: Database): Promise<Db> {
  return openTables<Tables>(database, "edge", migrations);
}
