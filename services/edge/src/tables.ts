import type { Role } from "@runassay/core";
import { openTables, type Database, type Migration } from "@runassay/mesh";
import { sql, type Kysely } from "kysely";

/** Times are milliseconds since 1970. Of a secret that we issue, only the SHA-256 is kept. */
export interface UserRow {
  id: string;
  /** `email:ADDRESS`, `oidc:ISSUER SUBJECT`, or `local`. */
  login: string;
  email: string | null;
  tenant: string;
  role: Role;
  password_hash: string | null;
  /** 1 if a claim of the company's provider decides the tenant and the role, at every sign-in. */
  by_claim: number;
  created_at: number;
}

export interface KeyRow {
  id: string;
  sha256: string;
  tenant: string;
  user_id: string | null;
  name: string;
  hint: string;
  /** Separated by spaces. */
  scopes: string;
  created_at: number;
  expires_at: number | null;
}

export interface InvitationRow {
  id: string;
  sha256: string;
  tenant: string;
  role: Role;
  email: string | null;
  /** Who made it. It goes when they do. */
  user_id: string | null;
  expires_at: number;
}

interface Tables {
  tenants: { name: string; plan: string | null; created_at: number };
  users: UserRow;
  api_keys: KeyRow;
  /** A `link` is traded, once, for a `cookie`. */
  sessions: { sha256: string; form: "cookie" | "link"; user_id: string; expires_at: number };
  invitations: InvitationRow;
  /** What oidc-provider stores. */
  oauth_records: {
    model: string;
    id: string;
    payload_json: string;
    grant_id: string | null;
    user_id: string | null;
    consumed_at: number | null;
    expires_at: number | null;
  };
  audit_log: { tenant: string; id: string; at: number; actor: string; action: string; target: string };
}

export type Db = Kysely<Tables>;

const migrations: Migration[] = [
  async (db) => {
    const statements = [
      sql`create table tenants (name text primary key, plan text, created_at bigint not null)`,
      sql`create table users (
        id text primary key, login text not null unique, email text, tenant text not null, role text not null,
        password_hash text, by_claim integer not null, created_at bigint not null)`,
      sql`create index users_by_tenant on users (tenant)`,
      sql`create table api_keys (
        id text primary key, sha256 text not null unique, tenant text not null, user_id text, name text not null,
        hint text not null, scopes text not null, created_at bigint not null, expires_at bigint)`,
      sql`create index api_keys_by_tenant on api_keys (tenant)`,
      sql`create table sessions (
        sha256 text primary key, form text not null, user_id text not null, expires_at bigint not null)`,
      sql`create table invitations (
        id text primary key, sha256 text not null unique, tenant text not null, role text not null, email text,
        user_id text, expires_at bigint not null)`,
      sql`create table oauth_records (
        model text not null, id text not null, payload_json text not null, grant_id text, user_id text,
        consumed_at bigint, expires_at bigint, primary key (model, id))`,
      sql`create index oauth_records_by_grant on oauth_records (grant_id)`,
      sql`create index oauth_records_by_user on oauth_records (user_id)`,
      sql`create table audit_log (
        tenant text not null, id text not null, at bigint not null, actor text not null, action text not null,
        target text not null, primary key (tenant, id))`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
];

export function openEdgeTables(database: Database): Promise<Db> {
  return openTables<Tables>(database, "edge", migrations);
}

export async function forgetExpired(db: Db): Promise<void> {
  for (const table of ["sessions", "invitations", "oauth_records"] as const) {
    await db.deleteFrom(table).where("expires_at", "<", Date.now()).execute();
  }
}
