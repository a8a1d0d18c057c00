import { randomBytes } from "node:crypto";
import { Label, parseInput, RunassayError } from "@runassay/core";
import { sha256Hex, type Database } from "@runassay/mesh";
import { openEdgeTables } from "./tables.ts";

export interface Keys {
  /** Makes the tenant if need be. Only the key's hash is kept; a key is random enough for a fast hash. */
  add(tenant: string, key: string): Promise<void>;
  /** The tenant of an `Authorization` header, or UNAUTHENTICATED. */
  authenticate(authorization: string | undefined): Promise<string>;
}

export function newKey(): string {
  return `rak_${randomBytes(32).toString("base64url")}`;
}

export async function openKeys(database: Database): Promise<Keys> {
  const db = await openEdgeTables(database);
  return {
    async add(name, key) {
      const [tenant, created_at] = [parseInput(Label, name, "tenant"), Date.now()];
      await db
        .insertInto("tenants")
        .values({ name: tenant, created_at })
        .onConflict((row) => row.doNothing())
        .execute();
      await db
        .insertInto("api_keys")
        .values({ sha256: sha256Hex(key), tenant, created_at })
        .onConflict((row) => row.doNothing())
        .execute();
    },

    async authenticate(authorization) {
      const key = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
      const row =
        key &&
        (await db.selectFrom("api_keys").select("tenant").where("sha256", "=", sha256Hex(key)).executeTakeFirst());
      if (row) return row.tenant;
      const problem = key ? "The API key is not known here." : "Send an API key, as Authorization: Bearer KEY.";
      throw new RunassayError("UNAUTHENTICATED", `${problem} Make one with: runassay keys create`);
    },
  };
}
