import type { Artifact, Item, Outcome } from "@runassay/core";
import { batched, trustedJson } from "@runassay/mesh";
import type { PlacedItem } from "@runassay/mesh/generated/runassay/v1/leases";
import { sql, type SqlBool } from "kysely";
import type { Context } from "./context.ts";
import { recordEvents } from "./events.ts";
import { lockRuns, type Fence } from "./fence.ts";
import { progressEvents, storeArtifacts } from "./reports.ts";
import { statementOf } from "./statement.ts";
import { valueRows, type Db, type RunRow } from "./tables.ts";
import { artifactsOf, storedItems } from "./views.ts";

export interface Ending {
  runId: string;
  outcome: Outcome;
  fence?: Fence;
  progressJson?: string[];
  items?: PlacedItem[];
  artifacts?: Artifact[];
  /** Roughly, of all the above. */
  sizeBytes?: number;
}

/** How long the sweeper leaves a frozen run to the process that froze it. */
const signingMs = 3000;

type Belongings = Record<"items" | "artifacts" | "children" | "checkpoints" | "credentials", SqlBool> & {
  id: string;
  pod_json: string | null;
};

/** A small run has none of these, so one query spares it six. Asked after the lock, so that it misses no write. */
async function belongingsOf(tx: Db, ids: string[]): Promise<Belongings[]> {
  const { rows } = await sql<Belongings>`select id,
    (select pod_json from workers where name = runs.worker) as pod_json,
    (select 1 from run_items where run_id = runs.id limit 1) as items,
    (select 1 from run_artifacts where run_id = runs.id limit 1) as artifacts,
    (select 1 from runs child where child.parent_id = runs.id limit 1) as children,
    (select 1 from engine_state where tenant = runs.tenant and scope = runs.id limit 1) as checkpoints,
    (select 1 from run_inputs where run_id = runs.id and credentials is not null) as credentials
    from runs where id in (${sql.join(ids)})`.execute(tx);
  return rows;
}

/** Gathers a run's statement, and deletes what only an unfinished run needs. */
async function conclude(tx: Db, run: RunRow, ending: Ending, has: Belongings): Promise<string> {
  const { artifacts = [], outcome } = ending;
  await storeArtifacts(tx, run, artifacts);
  const placed = [...(has.items ? await storedItems(tx, run.id) : []), ...(ending.items ?? [])];
  const byPosition = new Map(placed.map(({ position, itemJson }) => [position, trustedJson<Item>(itemJson)]));
  const children = (): Promise<Pick<RunRow, "id" | "node" | "statement_json">[]> =>
    tx
      .selectFrom("runs")
      .select(["id", "node", "statement_json"])
      .where("parent_id", "=", run.id)
      .orderBy("id")
      .execute();
  const statement = statementOf({
    run: { ...run, pod_json: has.pod_json },
    outcome,
    items: [...byPosition].toSorted(([a], [b]) => a - b).map(([, item]) => item),
    artifacts: has.artifacts || artifacts.length > 0 ? await artifactsOf(tx, run.id) : [],
    children: has.children ? await children() : [],
  });
  if (has.items) await tx.deleteFrom("run_items").where("run_id", "=", run.id).execute();
  if (has.checkpoints)
    await tx.deleteFrom("engine_state").where("tenant", "=", run.tenant).where("scope", "=", run.id).execute();
  if (has.credentials)
    await tx.updateTable("run_inputs").set({ credentials: null }).where("run_id", "=", run.id).execute();
  return JSON.stringify(statement);
}

async function freezeAll(context: Context, tx: Db, endings: Ending[]): Promise<(RunRow | undefined)[]> {
  const ids = endings.map(({ runId }) => runId);
  const runs = await lockRuns(context, tx, ids);
  const belongings = await belongingsOf(tx, ids);
  // Stored items can make a statement large, so `batched` is made to take these runs one at a time.
  if (endings.length > 1 && belongings.some(({ items }) => items)) throw new Error("not to be frozen together");
  const frozen = new Map<Ending, RunRow & { progressJson: string[] }>();
  for (const ending of endings) {
    const { runId, fence = () => true, progressJson = [] } = ending;
    const [run, has] = [runs.get(runId), belongings.find(({ id }) => id === runId)];
    if (!run || !has || (run.state !== "queued" && run.state !== "leased") || !fence(run)) continue;
    // A second ending of this run, in the same batch, finds it gone.
    runs.delete(runId);
    const statement_json = await conclude(tx, run, ending, has);
    const sequence = run.sequence + progressJson.length;
    frozen.set(ending, { ...run, state: "frozen", statement_json, sequence, progressJson });
  }
  if (frozen.size > 0) {
    const rows = [...frozen.values()];
    await recordEvents(tx, rows, ({ progressJson }) => progressEvents(progressJson));
    await sql`with ended (id, statement_json, sequence) as (${valueRows(rows, ["id", "statement_json", "sequence"])})
      update runs set state = 'frozen', lease_id = null, due_at = ${Date.now() + signingMs},
        statement_json = ended.statement_json, sequence = cast(ended.sequence as integer)
      from ended where runs.id = ended.id`.execute(tx);
  }
  return endings.map((ending) => frozen.get(ending));
}

/** Fixes the run's statement in one commit. Of all who try to end a run, one gets it back. */
export const freeze = batched(
  (context: Context, endings: Ending[]) => context.db.transaction().execute((tx) => freezeAll(context, tx, endings)),
  ({ sizeBytes = 0 }) => sizeBytes,
);
