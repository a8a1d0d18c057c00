import { CompiledQuery } from "kysely";
import type { Store } from "./tables.ts";

const rowsAtOnce = 500;

/** Inserts many rows of one shape. The query builder would take longer over them than the database does. */
export async function insertRows(
  { db, dialect }: Store,
  table: string,
  rows: Record<string, unknown>[],
  onConflict = "",
): Promise<void> {
  const columns = Object.keys(rows[0] ?? {});
  for (let at = 0; at < rows.length; at += rowsAtOnce) {
    const values: unknown[] = [];
    const place = (value: unknown): string => {
      values.push(value);
      return dialect === "postgres" ? `$${values.length}` : "?";
    };
    const tuples = rows.slice(at, at + rowsAtOnce).map((row) => `(${columns.map((name) => place(row[name])).join()})`);
    const text = `insert into ${table} (${columns.join()}) values ${tuples.join()} ${onConflict}`;
    await db.executeQuery(CompiledQuery.raw(text, values));
  }
}

export function range(from: number, count: number): number[] {
  return Array.from({ length: count }, (_, at) => from + at);
}
