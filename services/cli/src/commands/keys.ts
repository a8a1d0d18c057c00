import { RunassayError } from "@runassay/core";
import { newKey, openKeys } from "@runassay/edge";
import { createLog, type Database } from "@runassay/mesh";
import { databasePath, homeFolder } from "../local/home.ts";
import { printJson } from "../output.ts";
import { remoteServer } from "../session.ts";

/** In an edge pod, the cluster's database; anywhere else, the data folder's. */
async function openDatabase(): Promise<Database> {
  const url = process.env.RUNASSAY_DATABASE_URL;
  if (url) return (await import("@runassay/mesh/db/postgres")).openPostgres(url, createLog("cli", "warn"));
  if (remoteServer()) {
    throw new RunassayError(
      "INVALID_INPUT",
      "RUNASSAY_URL is set, and a server's keys are made on it: kubectl exec deploy/runassay-edge -- runassay keys create",
    );
  }
  return (await import("@runassay/mesh/db/sqlite")).openSqlite(databasePath(homeFolder()));
}

export async function create({ tenant }: { tenant: string }): Promise<void> {
  await using database = await openDatabase();
  const key = newKey();
  await (await openKeys(database)).add(tenant, key);
  printJson({ key });
}
