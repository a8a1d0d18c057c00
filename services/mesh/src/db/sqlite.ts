import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, SqliteDialect, type SqliteStatement } from "kysely";
import type { Database } from "./database.ts";

const sqliteBusy = 5;

/** Switching a new file to WAL ignores the busy time-out, so processes that start together take turns. */
async function enableWal(raw: DatabaseSync): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return raw.exec("pragma journal_mode = wal");
    } catch (error) {
      const busy = error instanceof Error && "errcode" in error && error.errcode === sqliteBusy;
      if (!busy || tries === 500) throw error;
      await sleep(20);
    }
  }
}

function adapt(raw: DatabaseSync, text: string): SqliteStatement {
  // A deferred transaction that later writes fails at once if another process wrote meanwhile.
  const statement = raw.prepare(text === "begin" ? "begin immediate" : text);
  return {
    reader: statement.columns().length > 0,
    all: (values: readonly SQLInputValue[]) => statement.all(...values),
    run: (values: readonly SQLInputValue[]) => statement.run(...values),
    // An iteration keeps its place in the statement, so it needs one of its own.
    iterate: (values: readonly SQLInputValue[]) => raw.prepare(text).iterate(...values),
  };
}

const queriesKept = 200;

/** Preparing a small query costs more than running it. Writes are not kept, as a statement holds on to its last values. */
function preparer(raw: DatabaseSync): (text: string) => SqliteStatement {
  const kept = new Map<string, SqliteStatement>();
  return (text) => {
    if (text.length > 2000 || !/^\s*select\b/.test(text)) return adapt(raw, text);
    if (kept.size > queriesKept) kept.clear();
    const statement = kept.get(text) ?? adapt(raw, text);
    kept.set(text, statement);
    return statement;
  };
}

/** Opens a file that other processes may have open too. `extension` is the path of one to load. */
export async function openSqlite(path: string, extension?: string): Promise<Database> {
  const raw = new DatabaseSync(path, { timeout: 30_000, allowExtension: extension !== undefined });
  if (extension) raw.loadExtension(extension);
  await enableWal(raw);
  // `fast` overwrites erased credentials without extra writes.
  raw.exec("pragma synchronous = full; pragma secure_delete = fast");
  const kysely = new Kysely<object>({
    dialect: new SqliteDialect({ database: { close: () => raw.close(), prepare: preparer(raw) } }),
  });
  return { dialect: "sqlite", kysely, [Symbol.asyncDispose]: () => kysely.destroy() };
}
