import { setTimeout as sleep } from "node:timers/promises";
import { RunassayError } from "@runassay/core";
import { Kysely, PostgresDialect, type PostgresPoolClient } from "kysely";
import { Client, DatabaseError, Pool, TypeOverrides, types as pgTypes, type ClientConfig, type PoolClient } from "pg";
import type { Log } from "../telemetry/log.ts";
import type { Database } from "./database.ts";

const startupMs = 120_000;

/** Statements whose time grows with what is stored. Keep-alive probes notice a server that vanishes during one. */
const mayTakeLong = /^\s*(create|alter|drop|delete|analyze|vacuum)\b|-- may take long$/i;

/** Classes of SQLSTATE that say nothing against the statement: connection, resources, shutdown, and a former primary. */
const passing = /^(08|53|57P|25P03|25006)/;

function unavailable(cause: unknown): RunassayError {
  return new RunassayError("UNAVAILABLE", "The database did not answer. Try again.", { cause });
}

/** A connection that is given up when its server falls silent. Left to TCP, that takes a quarter of an hour. */
function watched(client: PoolClient, answerMs: number): PostgresPoolClient {
  let broken = false;
  async function query(text: string, values: unknown[]): Promise<unknown> {
    const giveUp = (): unknown => client.connection.stream.destroy(new Error(`no answer in ${answerMs} ms`));
    const timer = mayTakeLong.test(text) ? undefined : setTimeout(giveUp, answerMs);
    try {
      return await client.query(text, values);
    } catch (error) {
      if (error instanceof DatabaseError && !passing.test(error.code ?? "")) throw error;
      broken = true;
      throw unavailable(error);
    } finally {
      clearTimeout(timer);
    }
  }
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the other overload is for cursors, which we don't use
  return { query, release: (discard) => client.release(discard || broken) } as PostgresPoolClient;
}

/** The pool's own time-out also covers the wait for a free connection. A call to a pod that has gone should end sooner. */
class PromptClient extends Client {
  constructor(config?: ClientConfig) {
    super({ ...config, connectionTimeoutMillis: 4000 });
  }
}

/** Connects, waiting for a server that is still starting. The password may come from PGPASSWORD. */
export async function openPostgres(url: string, log: Log, answerMs = 60_000): Promise<Database> {
  const types = new TypeOverrides();
  // Our 64-bit columns hold times and sizes, which fit a number, as SQLite gives them.
  types.setTypeParser(pgTypes.builtins.INT8, Number);
  const pool = new Pool({
    Client: PromptClient,
    connectionString: url,
    types,
    max: 10,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    connectionTimeoutMillis: 20_000,
    // A replica that is cut off in a transaction would keep its locks for hours. Poolers refuse this at start-up.
    // oxlint-disable-next-line typescript/no-misused-promises -- the pool awaits it, whatever its types say
    onConnect: (client) => client.query(`set idle_in_transaction_session_timeout = ${answerMs / 2}`),
  });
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
  const connect = (): Promise<PostgresPoolClient> =>
    pool.connect().then(
      (client) => watched(client, answerMs),
      (cause: unknown) => Promise.reject(unavailable(cause)),
    );
  const dialect = new PostgresDialect({ pool: { connect, end: () => pool.end(), options: pool.options } });
  const kysely = new Kysely<object>({ dialect });
  return { dialect: "postgres", kysely, [Symbol.asyncDispose]: () => kysely.destroy() };
}
