import { sha256Hex, trustedJson } from "@runassay/mesh";
import { errors, type Adapter, type AdapterPayload } from "oidc-provider";
import { endGrant } from "../accounts/connections.ts";
import { dayMs } from "../accounts/secrets.ts";
import type { Db } from "../tables.ts";

/** A client that refreshes twice at once, or loses the answer, must not look like a thief. */
const refreshGraceMs = 60_000;

/** Anyone may register a client, so one that nobody lets in is forgotten. */
const unusedClientMs = 30 * dayMs;

export async function keepClient(db: Db, clientId: string): Promise<void> {
  await db
    .updateTable("oauth_records")
    .set({ expires_at: null })
    .where((row) => row.and({ model: "Client", id: sha256Hex(clientId) }))
    .execute();
}

/** oidc-provider's store. A token is its record's id, so ids are kept as hashes. */
export function adapterFor(db: Db, model: string): Adapter {
  const keyOf = (id: string): { model: string; id: string } => ({ model, id: sha256Hex(id) });
  return {
    async upsert(id, { jti: _, ...payload }, expiresIn) {
      // Who is signed in is the console's session's business, so every authorization asks anew.
      if (model === "Session") return;
      const fields = {
        payload_json: JSON.stringify(payload),
        grant_id: model === "Grant" ? id : (payload.grantId ?? null),
        user_id: payload.accountId ?? null,
        expires_at: Date.now() + (expiresIn === undefined ? unusedClientMs : 1000 * expiresIn),
      };
      await db
        .insertInto("oauth_records")
        .values({ ...keyOf(id), ...fields, consumed_at: null })
        .onConflict((conflict) => conflict.columns(["model", "id"]).doUpdateSet(fields))
        .execute();
    },

    async find(id) {
      const record = await db
        .selectFrom("oauth_records")
        .select(["payload_json", "consumed_at"])
        .where((row) => row.and(keyOf(id)))
        .executeTakeFirst();
      if (!record) return undefined;
      const payload = trustedJson<AdapterPayload>(record.payload_json);
      if (model === "Client") return payload;
      const graceMs = model === "RefreshToken" ? refreshGraceMs : -Infinity;
      const consumed = record.consumed_at !== null && Date.now() - record.consumed_at > graceMs;
      return { ...payload, jti: id, ...(consumed && { consumed }) };
    },

    async consume(id) {
      const { numUpdatedRows } = await db
        .updateTable("oauth_records")
        .set({ consumed_at: Date.now() })
        .where((row) => row.and({ ...keyOf(id), consumed_at: null }))
        .executeTakeFirst();
      // Of two exchanges that race, both have found the code unused.
      if (!numUpdatedRows && model === "AuthorizationCode") throw new errors.InvalidGrant("the code is used");
    },

    async destroy(id) {
      await db
        .deleteFrom("oauth_records")
        .where((row) => row.and(keyOf(id)))
        .execute();
    },

    revokeByGrantId: (grantId) => endGrant(db, grantId),
    findByUid: () => Promise.resolve(undefined),
    findByUserCode: () => Promise.resolve(undefined),
  };
}
