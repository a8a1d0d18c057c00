import { RunassayError, type Connection } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import type { Db } from "../tables.ts";
import { audit, type Actor } from "./audit.ts";
import { scopesIn } from "./keys.ts";
import { isoTime } from "./secrets.ts";

/** Stores what the console shows of an OAuth grant. It ends with the grant. */
export async function recordConnection(
  db: Db,
  actor: Actor,
  { id, client, scope, lifeMs }: { id: string; client: string; scope: string; lifeMs: number },
): Promise<void> {
  const connection: Connection = { id, client, scopes: scopesIn(scope), createdAt: isoTime(Date.now()) };
  const row = { id, grant_id: id, user_id: actor.userId, consumed_at: null, expires_at: Date.now() + lifeMs };
  await db
    .insertInto("oauth_records")
    .values({ ...row, model: "Connection", payload_json: JSON.stringify(connection) })
    .execute();
  await audit(db, actor, "connection.create", client);
}

export async function listConnections(db: Db, { userId }: Actor): Promise<Connection[]> {
  const rows = await db
    .selectFrom("oauth_records")
    .select("payload_json")
    .where((row) => row.and({ model: "Connection", user_id: userId ?? "" }))
    .where("expires_at", ">", Date.now())
    .orderBy("expires_at", "desc")
    .execute();
  return rows.map(({ payload_json }) => trustedJson(payload_json));
}

/** Ends a grant, with all its tokens. */
export async function endGrant(db: Db, id: string): Promise<void> {
  await db.deleteFrom("oauth_records").where("grant_id", "=", id).execute();
}

export async function revokeConnection(db: Db, actor: Actor, id: string): Promise<Connection> {
  const connection = (await listConnections(db, actor)).find((each) => each.id === id);
  if (!connection) throw new RunassayError("NOT_FOUND", "You have no such connection.");
  await endGrant(db, id);
  await audit(db, actor, "connection.revoke", connection.client);
  return connection;
}
