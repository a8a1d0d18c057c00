import type { Phase, Verdict } from "@runassay/core";
import { bytesType, openTables, type Database, type Migration } from "@runassay/mesh";
import { sql, type Kysely, type RawBuilder } from "kysely";

/** Times are milliseconds since 1970. */
export interface RunRow {
  id: string;
  tenant: string;
  kind: string;
  pool: string;
  /** `frozen`: the statement is fixed but not yet signed, so callers still see the phase before it. */
  state: "queued" | "leased" | "frozen" | "done";
  phase: Phase;
  verdict: Verdict | null;
  summary: string;
  check_requested: number;
  spec_sha256: string;
  idempotency_key: string | null;
  parent_id: string | null;
  node: string | null;
  /** The local process that may lease it. Null in a cluster. */
  owner: string | null;
  traceparent: string | null;
  timeout_ms: number;
  attempt: number;
  worker: string | null;
  lease_id: string | null;
  /** When the sweeper looks next: the end of the wait in the queue, of the lease, or of the wait for a signature. */
  due_at: number | null;
  deadline_at: number | null;
  /** The number of its last event. */
  sequence: number;
  progress_json: string | null;
  created_at: number;
  started_at: number | null;
  finished_at: number | null;
  /** The outcome's only record, so that a run and its receipt cannot disagree. */
  statement_json: string | null;
}

interface OfRun {
  tenant: string;
  run_id: string;
}

export type RunInputs = OfRun & { spec_json: string; host_json: string | null; credentials: Uint8Array | null };

interface Tables {
  runs: RunRow;
  run_inputs: RunInputs;
  run_events: OfRun & { sequence: number; event_json: string };
  /** What an unfinished run has finished. The statement takes them over. */
  run_items: OfRun & { position: number; item_json: string };
  run_artifacts: OfRun & { name: string; media_type: string; digest: string; size_bytes: number };
  /** `scope` is a run's id for its checkpoints, or a kind's name for what its engine remembers. */
  engine_state: {
    tenant: string;
    scope: string;
    key: string;
    version: number;
    digests_json: string;
    value_json: string;
  };
  workers: { name: string; retired: number; seen_at: number; pod_json: string | null };
  owners: { id: string; expires_at: number };
}

export type Db = Kysely<Tables>;

const migrations: Migration[] = [
  async (db, dialect) => {
    const ofRun = sql.raw("tenant text not null, run_id text not null");
    const statements = [
      sql`create table runs (
        id text primary key, tenant text not null, kind text not null, pool text not null, state text not null,
        phase text not null, verdict text, summary text not null, check_requested integer not null,
        spec_sha256 text not null, idempotency_key text, parent_id text, node text, owner text, traceparent text,
        timeout_ms bigint not null, attempt integer not null, worker text, lease_id text, due_at bigint,
        deadline_at bigint, sequence integer not null, progress_json text, created_at bigint not null,
        started_at bigint, finished_at bigint, statement_json text)`,
      sql`create unique index runs_by_key on runs (tenant, idempotency_key) where idempotency_key is not null`,
      sql`create unique index runs_by_parent on runs (parent_id, node) where parent_id is not null`,
      sql`create index runs_by_tenant on runs (tenant, id)`,
      sql`create index runs_unfinished on runs (state, pool, tenant, id) where finished_at is null`,
      sql`create table run_inputs (
        ${ofRun} primary key, credentials ${bytesType(dialect)}, host_json text, spec_json text not null)`,
      sql`create table run_events (
        ${ofRun}, sequence integer not null, event_json text not null, primary key (run_id, sequence))`,
      sql`create table run_items (
        ${ofRun}, position integer not null, item_json text not null, primary key (run_id, position))`,
      sql`create table run_artifacts (
        ${ofRun}, name text not null, media_type text not null, digest text not null, size_bytes bigint not null,
        primary key (run_id, name))`,
      sql`create table engine_state (
        tenant text not null, scope text not null, key text not null, version integer not null,
        digests_json text not null, value_json text not null, primary key (tenant, scope, key))`,
      sql`create table workers (name text primary key, retired integer not null, seen_at bigint not null, pod_json text)`,
      sql`create table owners (id text primary key, expires_at bigint not null)`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
  async (db, dialect) => {
    await sql`create index runs_by_phase on runs (tenant, phase, id) where parent_id is null`.execute(db);
    await sql`create index runs_by_kind on runs (tenant, kind, id) where parent_id is null`.execute(db);
    if (dialect !== "postgres") return;
    // Each run leaves three dead entries in the queue's index. By default they stay until a fifth of the table is dead.
    await sql`alter table runs set (
      autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000, vacuum_index_cleanup = on)`.execute(db);
  },
];

/** Postgres holds no NUL in text. */
export function storableText(text: string): string {
  return text.replaceAll("\0", "\uFFFD");
}

/** Inserts any number of rows, keeping each statement's parameters under both databases' limits. */
export async function insertRows<Row>(
  rows: Row[],
  insert: (some: Row[]) => { execute(): Promise<unknown> },
): Promise<void> {
  for (let at = 0; at < rows.length; at += 1000) await insert(rows.slice(at, at + 1000)).execute();
}

/** A VALUES list, by which one statement gives each row values of its own. Postgres takes them all for text. */
export function valueRows<Row>(rows: Row[], columns: (keyof Row)[]): RawBuilder<unknown> {
  return sql`values ${sql.join(rows.map((row) => sql`(${sql.join(columns.map((column) => row[column]))})`))}`;
}

export function openOrchestratorTables(database: Database): Promise<Db> {
  return openTables<Tables>(database, "orchestrator", migrations);
}
