import { RunassayError } from "@runassay/core";
import { sql, type Expression, type SqlBool } from "kysely";
import type { Context } from "./context.ts";
import type { Db, RunRow } from "./tables.ts";

const capNames = { queued: "maxQueued", leased: "maxRunning" } as const;
type CappedState = keyof typeof capNames;

export function capOf({ caps }: Context, tenant: string, state: CappedState): number {
  return caps?.tenants[tenant]?.[capNames[state]] ?? caps?.defaults[capNames[state]] ?? Infinity;
}

/** Held to the commit, so that of two transactions that count the same thing, the second counts the first's runs. */
export async function countInTurn({ dialect }: Context, tx: Db, what: string): Promise<void> {
  if (dialect === "postgres") await sql`select pg_advisory_xact_lock(hashtext(${what}))`.execute(tx);
}

/** Refuses runs, just now stored or leased in this transaction, that put a tenant over a cap. */
export async function enforceCaps(context: Context, tx: Db, runs: RunRow[], state: CappedState): Promise<void> {
  const tenants = new Set(runs.filter((run) => run.parent_id === null).map((run) => run.tenant));
  // In one order everywhere, so that no two transactions wait for each other.
  for (const tenant of [...tenants].toSorted()) {
    const cap = capOf(context, tenant, state);
    if (cap === Infinity) continue;
    await countInTurn(context, tx, state + tenant);
    // The `|| ''` keeps the planner off the indexes by tenant. Without statistics it would read the tenant's whole history.
    const { rows } = await sql<{ runs: number }>`select count(*) as runs from runs
      where finished_at is null and parent_id is null and state = ${state} and tenant || '' = ${tenant}`.execute(tx);
    if ((rows[0]?.runs ?? 0) <= cap) continue;
    const having = `The tenant ${tenant} has ${cap} ${state} runs, which is its ${capNames[state]}.`;
    throw new RunassayError("RATE_LIMITED", `${having} Try again when some have finished.`);
  }
}

/** The tenants that may start no more runs, but for children. */
function tenantsAtCap(context: Context): Expression<string> {
  const { caps } = context;
  if (!caps) return sql`select '' as tenant`;
  const own = Object.keys(caps.tenants).map(
    (name) => sql`when ${name} then ${sql.lit(capOf(context, name, "leased"))}`,
  );
  const usual = sql.lit(caps.defaults.maxRunning);
  const cap = own.length === 0 ? usual : sql`case tenant ${sql.join(own, sql` `)} else ${usual} end`;
  return sql`select tenant from runs where finished_at is null and state = 'leased' and parent_id is null
    group by tenant having count(*) >= ${cap}`;
}

/** Locks a pool's next runs, and gives their ids. Tenants take turns in the order of their names, each with its oldest. */
export function nextInTurn(context: Context, pool: string, most: number): Expression<string> {
  const { owner, dialect, lastServed } = context;
  const oldest = (ofTenants: Expression<SqlBool>): Expression<string> => sql`
    select id from runs
    where finished_at is null and state = 'queued' and pool = ${pool} and ${owner ? sql`owner = ${owner.id}` : sql`owner is null`}
      and ${ofTenants} and (parent_id is not null or tenant not in (select tenant from at_cap))
    order by tenant, id limit ${most} ${sql.raw(dialect === "postgres" ? "for update skip locked" : "")}`;
  // Materialized, since a limit that the planner runs twice takes twice as many.
  return sql`(
    with at_cap as materialized (${tenantsAtCap(context)}),
      later as materialized (${oldest(sql`tenant > ${lastServed.get(pool) ?? ""}`)}),
      earlier as materialized (${oldest(sql`not exists (select 1 from later)`)})
    select id from later union all select id from earlier)`;
}
