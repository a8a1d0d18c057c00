import { Scope, type Identity, type Role } from "@runassay/core";
import { batched, sha256Hex, trustedJson } from "@runassay/mesh";
import { sql } from "kysely";
import type { Db, KeyRow, UserRow } from "../tables.ts";
import type { Actor } from "./audit.ts";
import { scopesIn } from "./keys.ts";
import { actorOf } from "./users.ts";

/** Who a credential stands for. It is read anew for every request, so a revocation holds at once, on every replica. */
export interface Caller extends Actor {
  scopes: Scope[];
  credential: Identity["credential"];
  /** The tenant's plan, as stored. */
  plan: string | null;
  /** When the credential ends, if it is a key that does. */
  keyEndsAt?: number | undefined;
}

/** A member's credentials never do more than the member now may. */
function within(role: Role | null, scopes: Scope[]): Scope[] {
  return role === "member" ? scopes.filter((scope) => scope !== "admin") : scopes;
}

export function scopesOfRole(role: Role): Scope[] {
  return within(role, Scope.options);
}

function signedIn(user: Pick<UserRow, "id" | "email" | "tenant" | "role">, plan: string | null): Caller {
  return { ...actorOf(user), plan, credential: "session", scopes: scopesOfRole(user.role) };
}

const userColumns = ["users.id", "users.email", "users.tenant", "users.role", "tenants.plan"] as const;

type KeyHolder = Pick<KeyRow, "sha256" | "id" | "tenant" | "user_id" | "scopes" | "expires_at"> & {
  role: Role | null;
  plan: string | null;
};

// Every agent's every call asks this, and plain SQL is the quickest to build.
const holderOf = batched(async (db: Db, digests: string[]) => {
  const { rows } = await sql<KeyHolder>`
    select k.sha256, k.id, k.tenant, k.user_id, k.scopes, k.expires_at, u.role, t.plan
    from api_keys k join tenants t on t.name = k.tenant left join users u on u.id = k.user_id
    where k.sha256 in (${sql.join([...new Set(digests)])}) and (k.expires_at is null or k.expires_at > ${Date.now()})
      and (k.user_id is null or u.id is not null)`.execute(db);
  return digests.map((digest) => rows.find(({ sha256 }) => sha256 === digest));
});

export async function callerOfKey(db: Db, key: string): Promise<Caller | undefined> {
  const holder = await holderOf(db, sha256Hex(key));
  if (!holder) return undefined;
  const { id, tenant, user_id, scopes, expires_at, role, plan } = holder;
  return {
    tenant,
    name: id,
    userId: user_id,
    plan,
    credential: "key",
    scopes: within(role, scopesIn(scopes)),
    keyEndsAt: expires_at ?? undefined,
  };
}

export async function callerOfSession(db: Db, secret: string): Promise<Caller | undefined> {
  const user = await db
    .selectFrom("sessions")
    .innerJoin("users", "users.id", "sessions.user_id")
    .innerJoin("tenants", "tenants.name", "users.tenant")
    .select(userColumns)
    .where((row) => row.and({ sha256: sha256Hex(secret), form: "cookie" }))
    .where("expires_at", ">", Date.now())
    .executeTakeFirst();
  return user && signedIn(user, user.plan);
}

/** A user who has just signed in. */
export async function callerOfUser(db: Db, user: UserRow): Promise<Caller> {
  const tenant = await db
    .selectFrom("tenants")
    .select("plan")
    .where("name", "=", user.tenant)
    .executeTakeFirstOrThrow();
  return signedIn(user, tenant.plan);
}

export async function callerOfAccessToken(db: Db, token: string): Promise<Caller | undefined> {
  const user = await db
    .selectFrom("oauth_records")
    .innerJoin("users", "users.id", "oauth_records.user_id")
    .innerJoin("tenants", "tenants.name", "users.tenant")
    .select([...userColumns, "payload_json"])
    .where((row) => row.and({ model: "AccessToken", "oauth_records.id": sha256Hex(token) }))
    .where("expires_at", ">", Date.now())
    .executeTakeFirst();
  if (!user) return undefined;
  const scopes = scopesIn(trustedJson<{ scope?: string }>(user.payload_json).scope);
  return { ...actorOf(user), plan: user.plan, credential: "oauth", scopes };
}
