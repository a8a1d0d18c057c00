import { RunassayError } from "@runassay/core";
import { sql, type Kysely, type RawBuilder } from "kysely";

export type Dialect = "sqlite" | "postgres";

/** One connection pool, shared by the services of a process. Each service sees only its own tables. */
export interface Database extends AsyncDisposable {
  readonly dialect: Dialect;
  readonly kysely: Kysely<object>;
}

/** One step of a service's schema. Released steps never change: add another. */
export type Migration = (db: Kysely<object>, dialect: Dialect) => Promise<void>;

/** The column type for bytes. */
export function bytesType(dialect: Dialect): RawBuilder<unknown> {
  return sql.raw(dialect === "postgres" ? "bytea" : "blob");
}

const migrationLock = 0x72_75_6e_61;

async function versionOf(db: Kysely<object>, service: string): Promise<number> {
  const { rows } = await sql<{ version: number }>`
    select version from schema_versions where service = ${service}`.execute(db);
  return rows[0]?.version ?? 0;
}

async function migrate({ kysely, dialect }: Database, service: string, migrations: Migration[]): Promise<void> {
  // The usual start finds nothing to do, and takes no lock. A new database has no table to ask.
  if ((await versionOf(kysely, service).catch(() => 0)) === migrations.length) return;
  await kysely.transaction().execute(async (tx) => {
    if (dialect === "postgres") await sql`select pg_advisory_xact_lock(${migrationLock}) -- may take long`.execute(tx);
    await sql`create table if not exists schema_versions (service text primary key, version integer not null)`.execute(
      tx,
    );
    const found = await versionOf(tx, service);
    if (found > migrations.length) {
      throw new RunassayError(
        "CONFLICT",
        `A newer runassay wrote this database: its ${service} tables are at version ${found}, and this release knows ${migrations.length}. Upgrade runassay.`,
      );
    }
    for (const migration of migrations.slice(found)) await migration(tx, dialect);
    await sql`insert into schema_versions values (${service}, ${migrations.length})
      on conflict (service) do update set version = excluded.version`.execute(tx);
  });
}

/** Brings a service's tables up to date, all or nothing, and gives the handle for them. */
export async function openTables<Tables>(
  database: Database,
  service: string,
  migrations: Migration[],
): Promise<Kysely<Tables>> {
  await migrate(database, service, migrations);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the migrations have just made these tables
  return database.kysely as unknown as Kysely<Tables>;
}
