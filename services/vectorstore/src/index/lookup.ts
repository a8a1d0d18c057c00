// Postgres plans by statistics that know nothing of a new collection, and then reads all of it to find a few rows.
// These forms leave it no such choice: a search is as quick straight after ingestion as at any time.
import { sql, type RawBuilder, type SqlBool } from "kysely";
import type { Store } from "./tables.ts";

type Key = Record<string, string | number | null | string[] | number[]>;

/**
 * The condition that a row has the key, which names the columns of an index. A list means any of its values.
 * Each combination is one probe of the index, which gives at most `most` rows.
 */
export function keyed({ dialect }: Store, table: string, key: Key, most = 2 ** 31): RawBuilder<SqlBool> {
  const postgres = dialect === "postgres";
  const [lists, equal] = [[] as RawBuilder<unknown>[], [] as RawBuilder<unknown>[]];
  for (const [column, wanted] of Object.entries(key)) {
    if (!Array.isArray(wanted)) {
      equal.push(sql`${sql.raw(column)} = ${wanted}`);
      continue;
    }
    if (wanted.length === 0) return sql`false`;
    const values = [...new Set<string | number>(wanted)];
    const list = sql.raw(`list${lists.length}`);
    const type = sql.raw(typeof wanted[0] === "number" ? "integer[]" : "text[]");
    // The subquery hides the list's length, or a long one would have its plan compiled.
    lists.push(
      postgres
        ? sql`unnest((select ${values}::${type})) ${list} (value)`
        : sql`json_each(${JSON.stringify(values)}) ${list}`,
    );
    equal.push(sql`${sql.raw(column)} = ${list}.value`);
  }
  const each = sql.join(lists, sql` cross join `);
  const probe = sql`from ${sql.table(table)} where ${sql.join(equal, sql` and `)} limit ${sql.lit(most)}`;
  return postgres
    ? sql`ctid = any(array(select found.ctid from ${each}, lateral (select ctid ${probe}) found))`
    : sql`rowid in (select found.rowid from ${each} cross join ${sql.table(table)} found
        where found.rowid in (select rowid ${probe}))`;
}

/** A limit that the planner cannot see, so that it walks the index instead of sorting the few rows that it expects. */
export function pageOf(rows: number): RawBuilder<number> {
  return sql`(select ${sql.lit(rows)})`;
}
