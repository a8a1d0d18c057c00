import { RunassayError } from "@runassay/core";
import type { UsageReply } from "@runassay/mesh/generated/runassay/v1/runs";
import { firstIdAt, type Applicant } from "./admission.ts";
import type { Context } from "./context.ts";
import { countInTurn } from "./fairness.ts";
import type { Db } from "./tables.ts";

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

/** Refuses runs, just now stored in this transaction, that put a tenant over its monthly quota. */
export async function enforceQuotas(context: Context, tx: Db, fresh: Applicant[]): Promise<void> {
  const quotas = new Map<string, number>();
  for (const { tenant, monthlyRuns } of fresh.map(({ submission }) => submission)) {
    const quota = monthlyRuns ?? context.caps?.tenants[tenant]?.monthlyRuns;
    if (quota !== undefined) quotas.set(tenant, Math.min(quota, quotas.get(tenant) ?? quota));
  }
  for (const [tenant, quota] of [...quotas].toSorted(([a], [b]) => (a < b ? -1 : 1))) {
    await countInTurn(context, tx, `quota${tenant}`);
    const { period, used } = await usageAt(tx, tenant, fresh[0]?.row.created_at ?? Date.now());
    if (used <= quota) continue;
    throw new RunassayError(
      "QUOTA_EXCEEDED",
      `The tenant ${tenant} has used ${used - 1} of its ${quota} runs for ${period}. Wait for the next month (UTC), or ask the administrator for another plan.`,
    );
  }
}
