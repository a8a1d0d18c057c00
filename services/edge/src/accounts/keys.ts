import { RunassayError, Scope, type ApiKey, type KeyRequest, type NewApiKey } from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import type * as z from "zod";
import type { Db, KeyRow } from "../tables.ts";
import { audit, type Actor } from "./audit.ts";
import { dayMs, isoTime, newId, newSecret } from "./secrets.ts";
import { ensureTenant } from "./tenants.ts";

/** A tenant's keys, or with `user_id`, one user's. */
export type KeyOwner = Pick<KeyRow, "tenant"> & { user_id?: string | null };

export function newKey(): string {
  return newSecret("rak");
}

/** The scopes of ours in a list that spaces separate. */
export function scopesIn(text: string | undefined): Scope[] {
  const words = text?.split(" ") ?? [];
  return Scope.options.filter((scope) => words.includes(scope));
}

function shown({ id, name, hint, scopes, user_id, created_at, expires_at }: KeyRow): ApiKey {
  const times = { createdAt: isoTime(created_at), expiresAt: expires_at === null ? null : isoTime(expires_at) };
  return { id, name, hint, scopes: scopesIn(scopes), userId: user_id, ...times };
}

/** Makes the tenant if need be. A key that is already stored stays as it is. */
export async function createKey(
  db: Db,
  actor: Actor,
  { name, scopes, expiresInDays }: z.output<typeof KeyRequest>,
  key = newKey(),
): Promise<NewApiKey> {
  const row: KeyRow = {
    id: newId("k"),
    sha256: sha256Hex(key),
    tenant: actor.tenant,
    user_id: actor.userId,
    name,
    hint: key.slice(0, 8),
    scopes: scopes.join(" "),
    created_at: Date.now(),
    expires_at: expiresInDays === undefined ? null : Date.now() + expiresInDays * dayMs,
  };
  await db.transaction().execute(async (tx) => {
    await ensureTenant(tx, actor.tenant);
    const { numInsertedOrUpdatedRows } = await tx
      .insertInto("api_keys")
      .values(row)
      .onConflict((conflict) => conflict.doNothing())
      .executeTakeFirst();
    if (numInsertedOrUpdatedRows) await audit(tx, actor, "key.create", row.id);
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
