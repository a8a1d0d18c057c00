import type { Oversight } from "@runassay/mesh";
import type { Standing, Standings } from "@runassay/mesh/generated/runassay/v1/oversight";
import { firstIdAt } from "./admission.ts";
import type { Context } from "./context.ts";

function standings(rows: (Standing & { key: string | null })[]): Standings {
  return { runs: rows.map(({ key, ...row }) => ({ ...row, idempotencyKey: key ?? undefined })) };
}

export function oversightService({ db }: Context): Oversight {
  const runs = db
    .selectFrom("runs")
    .select(["tenant", "id as runId", "idempotency_key as key", "pool", "phase", "attempt"])
    .where("parent_id", "is", null);
  return {
    listUnfinished: async () => standings(await runs.where("finished_at", "is", null).execute()),

    async listRecent({ withinSeconds, exceptKeyPrefix, limit }) {
      const recent = runs
        .where("id", ">=", firstIdAt(Date.now() - 1000 * withinSeconds))
        .where((row) =>
          row.or([row("idempotency_key", "is", null), row("idempotency_key", "not like", `${exceptKeyPrefix}%`)]),
        )
        .orderBy("id", "desc")
        .limit(limit);
      return standings(await recent.execute());
    },

    async find({ tenant, idempotencyKey }) {
      const run = await runs.where((row) => row.and({ tenant, idempotency_key: idempotencyKey })).executeTakeFirst();
      return { runId: run?.runId };
    },
  };
}
