import { RunassayError } from "@runassay/core";
import { sql, type Expression, type SqlBool } from "kysely";
import type { Context } from "./context.ts";
import type { Db, RunRow } from "./tables.ts";

const capNames = { queued: "maxQueued", leased: "maxRunning" } as const;
type CappedState = keyof typeof capNames;

/** A count misses runs that are not committed yet, one for each connection. This far below a cap, that cannot matter. */
const unseenRuns = 60;

export function capOf({ caps }: Context, tenant: string, state: CappedState): number {
  return caps?.tenants[tenant]?.[capNames[state]] ?? caps?.defaults[capNames[state]] ?? Infinity;
}

/** Refuses a run, just now stored or leased in this transaction, that puts its tenant over a cap. */
export async function enforceCap(context: Context, tx: Db, run: RunRow, state: CappedState): Promise<void> {
  const cap = capOf(context, run.tenant, state);
  if (cap === Infinity || run.parent_id !== null) return;
  const held = tx
    .selectFrom("runs")
    .select(({ fn }) => fn.countAll<number>().as("runs"))
    .where((row) => row.and({ finished_at: null, parent_id: null, state, tenant: run.tenant }));
  const count = async (): Promise<number> => (await held.executeTakeFirstOrThrow()).runs;
  if ((await count()) <= cap - unseenRuns) return;
  // Held to the commit, so that of two at once, the second counts the first.
  if (context.dialect === "postgres")
    await sql`select pg_advisory_xact_lock(hashtext(${state + run.tenant}))`.execute(tx);
  if ((await count()) <= cap) return;
  const having = `The tenant ${run.tenant} has ${cap} ${state} runs, which is its ${capNames[state]}.`;
  throw new RunassayError("RATE_LIMITED", `${having} Try again when some have finished.`);
}

/** Holds for a queued run that its tenant's cap would let start. */
export function withinCap(context: Context): Expression<SqlBool> {
  const { caps } = context;
  if (!caps) return sql`true`;
  const own = Object.keys(caps.tenants).map(
    (name) => sql`when ${name} then ${sql.lit(capOf(context, name, "leased"))}`,
  );
  const usual = sql.lit(caps.defaults.maxRunning);
  const cap = own.length === 0 ? usual : sql`case tenant ${sql.join(own, sql` `)} else ${usual} end`;
  return sql`(parent_id is not null or tenant not in (
    select tenant from runs where finished_at is null and state = 'leased' and parent_id is null
    group by tenant having count(*) >= ${cap}))`;
}

/** The id of a pool's next run. Tenants take turns in the order of their names, each with its oldest run. */
export function nextInTurn(context: Context, tx: Db, pool: string): Expression<string> {
  const first = tx
    .selectFrom("runs")
    .select("id")
    .where((row) => row.and({ finished_at: null, state: "queued", pool, owner: context.owner?.id ?? null }))
    .where(withinCap(context))
    .orderBy("tenant")
    .orderBy("id")
    .limit(1)
    .$call((query) => (context.dialect === "postgres" ? query.forUpdate().skipLocked() : query));
  return sql`coalesce(${first.where("tenant", ">", context.lastServed.get(pool) ?? "")}, ${first})`;
}
