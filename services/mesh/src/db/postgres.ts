import { setTimeout as sleep } from "node:timers/promises";
import { RunassayError } from "@runassay/core";
import { Kysely, PostgresDialect } from "kysely";
import { Pool, TypeOverrides, types as pgTypes, type PoolClient } from "pg";
import type { Log } from "../telemetry/log.ts";
import type { Database } from "./database.ts";

const startupMs = 120_000;

/** Connects, waiting for a server that is still starting. The password may come from PGPASSWORD. */
export async function openPostgres(url: string, log: Log): Promise<Database> {
  const types = new TypeOverrides();
  // Our 64-bit columns hold times and sizes, which fit a number, as SQLite gives them.
  types.setTypeParser(pgTypes.builtins.INT8, Number);
  const pool = new Pool({ connectionString: url, types, max: 10, keepAlive: true, connectionTimeoutMillis: 20_000 });
  const lost = (error: Error): void => log.warn({ err: error }, "lost a database connection");
  // Without a listener, a connection that drops between two queries ends the process.
  pool.on("error", () => undefined).on("connect", (client) => client.on("error", lost));

  for (const deadline = Date.now() + startupMs; ; await sleep(500)) {
    try {
      await pool.query("select 1");
      break;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      log.info({ cause: String(error) }, "waiting for the database");
    }
  }
  const connect = (): Promise<PoolClient> =>
    pool.connect().catch((cause: unknown) => {
      throw new RunassayError("UNAVAILABLE", "The database did not answer. Try again.", { cause });
    });
  const dialect = new PostgresDialect({ pool: { connect, end: () => pool.end(), options: pool.options } });
  const kysely = new Kysely<object>({ dialect });
  return { dialect: "postgres", kysely, [Symbol.asyncDispose]: () => kysely.destroy() };
}
