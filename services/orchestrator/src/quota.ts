import { RunassayError } from "@runassay/core";
import type { UsageReply } from "@runassay/mesh/generated/runassay/v1/runs";
import { sql } from "kysely";
import { firstIdAt } from "./admission.ts";
import type { Context } from "./context.ts";
import type { Db, RunRow } from "./tables.ts";

/** The runs are their own count, so nothing refused or replayed is ever debited. Children are free. */
export async function usageAt(db: Db, tenant: string, ms: number): Promise<UsageReply> {
  const period = new Date(ms).toISOString().slice(0, 7);
  const phases = await db
    .selectFrom("runs")
    .select(({ fn }) => ["phase", fn.countAll<number>().as("runs")])
    .where((row) => row.and({ tenant, parent_id: null }))
    .where("id", ">=", firstIdAt(Date.parse(period)))
    .groupBy("phase")
    .execute();
  return { period, used: phases.reduce((sum, { runs }) => sum + runs, 0), phases };
}

/** Refuses a run, just now stored in this transaction, that is over its tenant's monthly quota. */
export async function enforceQuota(context: Context, tx: Db, run: RunRow, given: number | undefined): Promise<void> {
  const quota = given ?? context.caps?.tenants[run.tenant]?.monthlyRuns;
  if (quota === undefined) return;
  // Held to the commit, so that of two at once, the second counts the first.
  if (context.dialect === "postgres")
    await sql`select pg_advisory_xact_lock(hashtext(${`quota${run.tenant}`}))`.execute(tx);
  const { period, used } = await usageAt(tx, run.tenant, run.created_at);
  if (used <= quota) return;
  throw new RunassayError(
    "QUOTA_EXCEEDED",
    `The tenant ${run.tenant} has used ${used - 1} of its ${quota} runs for ${period}. Wait for the next month (UTC), or ask the administrator for another plan.`,
  );
}
