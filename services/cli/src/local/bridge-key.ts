import { existsSync, readFileSync, rmSync } from "node:fs";
import { defaultTenant } from "@runassay/core";
import { operatorOf } from "@runassay/edge/accounts/audit";
import { callerOfKey } from "@runassay/edge/accounts/callers";
import { createKey, revokeKey } from "@runassay/edge/accounts/keys";
import type { Db } from "@runassay/edge/tables";
import { homeSecret, secretPath } from "./home.ts";

const name = "local-api-key";

/** The key of `runassay mcp`. Its row is stored before its file, so a file without a row holds a revoked key. */
export async function bridgeKey(home: string, db: Db): Promise<string> {
  const path = secretPath(home, name);
  if (existsSync(path)) {
    const kept = readFileSync(path, "utf8");
    if (await callerOfKey(db, kept)) return kept;
    rmSync(path, { force: true });
  }
  const operator = operatorOf(defaultTenant);
  const made = await createKey(db, operator, { name: "runassay mcp", scopes: ["read", "write", "full"] });
  const key = homeSecret(home, name, () => made.key).toString();
  // Another server, starting at the same time, wrote its key first.
  if (key !== made.key) await revokeKey(db, operator, { tenant: defaultTenant }, made.id);
  return key;
}
