import type { Artifact, Finding, Item, Outcome, Statement } from "@runassay/core";
import { inSpan, trustedJson } from "@runassay/mesh";
import type { PlacedItem } from "@runassay/mesh/generated/runassay/v1/leases";
import { sql, type Expression, type ExpressionBuilder, type SqlBool } from "kysely";
import type { Context } from "./context.ts";
import { announce, recordEvents } from "./events.ts";
import { storeArtifacts, storeProgress } from "./reports.ts";
import { statementOf } from "./statement.ts";
import type { Db, RunRow } from "./tables.ts";
import { artifactsOf, storedItems } from "./views.ts";

/** A condition on a run's row, checked in the same statement that changes it. */
export type Fence = (row: ExpressionBuilder<{ runs: RunRow }, "runs">) => Expression<SqlBool>;

export interface Ending {
  runId: string;
  outcome: Outcome;
  fence?: Fence;
  progressJson?: string[];
  items?: PlacedItem[];
  artifacts?: Artifact[];
}

/** How long the sweeper leaves a frozen run to the process that froze it. */
const signingMs = 3000;

/** The outcome of a run that no engine concluded. */
export function unconcluded(phase: "Failed" | "Cancelled", finding: Finding): Outcome {
  const summary = finding.message;
  return { phase, verdict: "NOT_RUN", summary, findings: [finding], result: null, subjects: [], conditions: {} };
}

type Belongings = Record<"items" | "artifacts" | "children" | "checkpoints" | "credentials", SqlBool>;

/** A small run has none of these, so one query spares it six. */
async function belongingsOf(tx: Db, { id, tenant }: RunRow): Promise<Partial<Belongings>> {
  const { rows } = await sql<Belongings>`select
    exists (select 1 from run_items where run_id = ${id}) as items,
    exists (select 1 from run_artifacts where run_id = ${id}) as artifacts,
    exists (select 1 from runs where parent_id = ${id}) as children,
    exists (select 1 from engine_state where tenant = ${tenant} and scope = ${id}) as checkpoints,
    exists (select 1 from run_inputs where run_id = ${id} and credentials is not null) as credentials`.execute(tx);
  return rows[0] ?? {};
}

/** Fixes the run's statement in one commit. Of all who try to end a run, one gets it back. */
async function freeze({ db }: Context, ending: Ending): Promise<RunRow | undefined> {
  const { runId, fence } = ending;
  return db.transaction().execute(async (tx) => {
    const run = await tx
      .updateTable("runs")
      .set({ state: "frozen", lease_id: null, due_at: Date.now() + signingMs })
      .where("id", "=", runId)
      .where("state", "in", ["queued", "leased"])
      .$call((query) => (fence ? query.where(fence) : query))
      .returningAll()
      .returning((row) =>
        row.selectFrom("workers").select("pod_json").whereRef("name", "=", "runs.worker").as("pod_json"),
      )
      .executeTakeFirst();
    if (!run) return undefined;

    await storeArtifacts(tx, run, ending.artifacts ?? []);
    const has = await belongingsOf(tx, run);
    const placed = [...(has.items ? await storedItems(tx, runId) : []), ...(ending.items ?? [])];
    const byPosition = new Map(placed.map(({ position, itemJson }) => [position, trustedJson<Item>(itemJson)]));
    const children = tx.selectFrom("runs").select(["id", "node", "statement_json"]).where("parent_id", "=", runId);
    const statement = statementOf({
      run,
      outcome: ending.outcome,
      items: [...byPosition].toSorted(([a], [b]) => a - b).map(([, item]) => item),
      artifacts: has.artifacts ? await artifactsOf(tx, runId) : [],
      children: has.children ? await children.orderBy("id").execute() : [],
    });
    const sequence = await storeProgress(tx, run, ending.progressJson ?? []);
    const frozen = { statement_json: JSON.stringify(statement), sequence };
    await tx.updateTable("runs").set(frozen).where("id", "=", runId).execute();
    if (has.items) await tx.deleteFrom("run_items").where("run_id", "=", runId).execute();
    if (has.checkpoints)
      await tx.deleteFrom("engine_state").where("tenant", "=", run.tenant).where("scope", "=", runId).execute();
    if (has.credentials)
      await tx.updateTable("run_inputs").set({ credentials: null }).where("run_id", "=", runId).execute();
    return { ...run, ...frozen };
  });
}

/** Ends a frozen run's children, has its statement signed, then shows its outcome. Safe to repeat. */
export async function complete(context: Context, run: RunRow): Promise<void> {
  const statementJson = run.statement_json ?? "";
  const { phase, verdict, summary, finishedAt, children } = trustedJson<Statement>(statementJson).predicate;
  for (const { runId, statement } of children) {
    if (!statement) await cancel(context, runId, "Its parent run ended.");
  }
  await context.receipts.sign({ tenant: run.tenant, runId: run.id, statementJson });
  const done = await context.db.transaction().execute(async (tx) => {
    const row = await tx
      .updateTable("runs")
      .set((column) => ({
        state: "done",
        phase,
        verdict,
        // Postgres holds no NUL in text.
        summary: summary.replaceAll("\0", "\uFFFD"),
        finished_at: Date.parse(finishedAt),
        due_at: null,
        progress_json: null,
        sequence: column("sequence", "+", 1),
      }))
      .where("id", "=", run.id)
      .where("state", "=", "frozen")
      .returning(["id", "tenant", "sequence", "state", "pool", "kind"])
      .executeTakeFirst();
    if (row) await recordEvents(tx, row, [{ type: "finished", message: summary }]);
    return row;
  });
  if (!done) return;
  announce(context, done);
  context.metrics.finished({ kind: run.kind, phase, verdict });
  context.log.info({ run_id: run.id, tenant: run.tenant, phase, verdict }, "run finished");
}

/** Ends an unfinished run that passes the fence, and says whether this call was the one to end it. */
export async function finish(context: Context, ending: Ending): Promise<boolean> {
  const run = await freeze(context, ending);
  if (!run) return false;
  announce(context, run);
  await inSpan("sign", { traceparent: run.traceparent ?? undefined }, () => complete(context, run)).catch(
    (error: unknown) => context.log.warn({ err: error, run_id: run.id }, "the sweeper will have this run signed"),
  );
  return true;
}

export async function cancel(context: Context, runId: string, message: string): Promise<void> {
  await finish(context, { runId, outcome: unconcluded("Cancelled", { code: "CANCELLED", message }) });
}
