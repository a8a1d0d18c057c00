import { RunassayError } from "@runassay/core";
import { openEdgeTables, type Db } from "@runassay/edge/tables";
import { createLog, type Database } from "@runassay/mesh";
import { databasePath, homeFolder } from "../local/home.ts";
import { readServerNote } from "../local/server-note.ts";

/** In an edge pod, the cluster's database; anywhere else, the data folder's. */
async function openDatabase(): Promise<Database> {
  const url = process.env.RUNASSAY_DATABASE_URL;
  if (url) return (await import("@runassay/mesh/db/postgres")).openPostgres(url, createLog("cli", "warn"));
  if (process.env.RUNASSAY_URL) {
    throw new RunassayError(
      "INVALID_INPUT",
      "RUNASSAY_URL is set, and a server is administered in its console, or on it: kubectl exec deploy/runassay-edge -- runassay …",
    );
  }
  return (await import("@runassay/mesh/db/sqlite")).openSqlite(databasePath(homeFolder()));
}

/** Whoever can reach the database administers the whole server. No credential carries that power. */
export async function administer<T>(work: (db: Db) => Promise<T>): Promise<T> {
  await using database = await openDatabase();
  return await work(await openEdgeTables(database));
}

/** Where the links that a command prints lead. */
export function publicUrl(): string {
  const url = process.env.RUNASSAY_PUBLIC_URL ?? readServerNote(homeFolder())?.publicUrl;
  if (!url) throw new RunassayError("INVALID_INPUT", "No server is running to link to. Start one: runassay serve");
  return url;
}
