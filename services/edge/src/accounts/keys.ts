import { RunassayError, Scope, type ApiKey, type KeyRequest, type NewApiKey } from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import type * as z from "zod";
import type { Db, KeyRow } from "../tables.ts";
import { audit, type Actor } from "./audit.ts";
import { dayMs, isoTime, newId, newSecret } from "./secrets.ts";
import { ensureTenant } from "./tenants.ts";

/** A tenant's keys, or with `user_id`, one user's. */
export type KeyOwner = Pick<KeyRow, "tenant"> & { user_id?: string | null };

/** The scopes of ours in a list that spaces separate. */
export function scopesIn(text: string | undefined): Scope[] {
  const words = text?.split(" ") ?? [];
  return Scope.options.filter((scope) => words.includes(scope));
}

function shown({ id, name, hint, scopes, user_id, created_at, expires_at }: KeyRow): ApiKey {
  const times = { createdAt: isoTime(created_at), expiresAt: expires_at === null ? null : isoTime(expires_at) };
  return { id, name, hint, scopes: scopesIn(scopes), userId: user_id, ...times };
}

/** Makes the tenant if need be. The key ends no later than `endsBy`. */
export async function createKey(
  db: Db,
  actor: Actor,
  { name, scopes, expiresInDays }: z.output<typeof KeyRequest>,
  endsBy = Infinity,
): Promise<NewApiKey> {
  const key = newSecret("rak");
  const endsAt = Math.min(Date.now() + (expiresInDays ?? Infinity) * dayMs, endsBy);
  const row: KeyRow = {
    id: newId("k"),
    sha256: sha256Hex(key),
    tenant: actor.tenant,
    user_id: actor.userId,
    name,
    hint: key.slice(0, 8),
    scopes: scopes.join(" "),
    created_at: Date.now(),
    expires_at: endsAt === Infinity ? null : endsAt,
  };
  await db.transaction().execute(async (tx) => {
    await ensureTenant(tx, actor.tenant);
    await tx.insertInto("api_keys").values(row).execute();
    await audit(tx, actor, "key.create", row.id);
  });
  return { ...shown(row), key };
}

export async function listKeys(db: Db, owner: KeyOwner): Promise<ApiKey[]> {
  const query = db
    .selectFrom("api_keys")
    .selectAll()
    .where((row) => row.and(owner));
  return (await query.orderBy("created_at", "desc").execute()).map(shown);
}

export function revokeKey(db: Db, actor: Actor, owner: KeyOwner, id: string): Promise<ApiKey> {
  return db.transaction().execute(async (tx) => {
    const key = await tx
      .deleteFrom("api_keys")
      .where((row) => row.and({ ...owner, id }))
      .returningAll()
      .executeTakeFirst();
    if (!key) throw new RunassayError("NOT_FOUND", `The tenant ${owner.tenant} has no such key. Give a key's id.`);
    await audit(tx, actor, "key.revoke", id);
    return shown(key);
  });
}
