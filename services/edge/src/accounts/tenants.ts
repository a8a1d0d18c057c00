import { Label, parseInput } from "@runassay/core";
import type { Db } from "../tables.ts";
import { audit, type Actor } from "./audit.ts";

/** Makes the tenant, with no quota, unless it exists. */
export async function ensureTenant(db: Db, name: string): Promise<void> {
  await db
    .insertInto("tenants")
    .values({ name: parseInput(Label, name, "tenant"), plan: null, created_at: Date.now() })
    .onConflict((row) => row.doNothing())
    .execute();
}

export async function setPlan(db: Db, actor: Actor, plan: string): Promise<void> {
  await ensureTenant(db, actor.tenant);
  await db.updateTable("tenants").set({ plan }).where("name", "=", actor.tenant).execute();
  await audit(db, actor, "plan.set", plan);
}

export function listTenants(db: Db): Promise<{ name: string; plan: string | null }[]> {
  return db.selectFrom("tenants").select(["name", "plan"]).orderBy("name").execute();
}
