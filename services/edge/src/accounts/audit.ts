import type { AuditPage } from "@runassay/core";
import type { Db } from "../tables.ts";
import { isoTime, newId } from "./secrets.ts";

/** Who changes something, and in which tenant. */
export interface Actor {
  tenant: string;
  /** As the audit log shows it. */
  name: string;
  userId: string | null;
}

/** Whoever runs the command line where the database is. */
export function operatorOf(tenant: string): Actor {
  return { tenant, name: "operator", userId: null };
}

let lastTick = 0;

export async function audit(db: Db, { tenant, name }: Actor, action: string, target = ""): Promise<void> {
  const at = Date.now();
  lastTick = Math.max(lastTick + 1, at * 1000);
  await db
    .insertInto("audit_log")
    .values({ tenant, id: newId(String(lastTick)), at, actor: name, action, target })
    .execute();
}

export async function listAudit(
  db: Db,
  tenant: string,
  { cursor, limit }: { cursor?: string | undefined; limit: number },
): Promise<AuditPage> {
  const rows = await db
    .selectFrom("audit_log")
    .select(["id", "at", "actor", "action", "target"])
    .where("tenant", "=", tenant)
    .$call((query) => (cursor ? query.where("id", "<", cursor) : query))
    .orderBy("id", "desc")
    .limit(limit + 1)
    .execute();
  const entries = rows.slice(0, limit).map((row) => ({ ...row, at: isoTime(row.at) }));
  return { entries, nextCursor: rows.length > limit ? entries.at(-1)?.id : undefined };
}
