import type { Finding, Outcome, Statement } from "@runassay/core";
import { batched, inSpan, trustedJson } from "@runassay/mesh";
import { sql } from "kysely";
import type { Context } from "./context.ts";
import { announce, recordEvents } from "./events.ts";
import { locking } from "./fence.ts";
import { freeze, type Ending } from "./freezing.ts";
import { storableText, valueRows, type RunRow } from "./tables.ts";

/** The outcome of a run that no engine concluded. */
export function unconcluded(phase: "Failed" | "Cancelled", finding: Finding): Outcome {
  const summary = finding.message;
  return { phase, verdict: "NOT_RUN", summary, findings: [finding], result: null, subjects: [], conditions: {} };
}

type Signed = Pick<RunRow, "id" | "phase" | "verdict" | "summary" | "finished_at">;
type Shown = Pick<RunRow, "id" | "tenant" | "sequence" | "state" | "pool" | "kind" | "summary">;

/** Shows a signed run's outcome, unless another has done so first. */
const show = batched((context: Context, signed: Signed[]) =>
  context.db.transaction().execute(async (tx) => {
    const locked = locking(
      context,
      tx,
      signed.map(({ id }) => id),
    ).select("id");
    const outcomes = valueRows(signed, ["id", "phase", "verdict", "summary", "finished_at"]);
    const { rows } =
      await sql<Shown>`with signed (run_id, new_phase, new_verdict, new_summary, ended_at) as (${outcomes})
      update runs set state = 'done', phase = new_phase, verdict = new_verdict, summary = new_summary,
        finished_at = cast(ended_at as bigint), due_at = null, progress_json = null, sequence = sequence + 1
      from signed where id = run_id and state = 'frozen' and id in ${locked}
      returning id, tenant, sequence, state, pool, kind, summary`.execute(tx);
    await recordEvents(tx, rows, ({ summary }) => [{ type: "finished", message: summary }]);
    const shown = new Map(rows.map((row) => [row.id, row]));
    return signed.map(({ id }) => {
      const row = shown.get(id);
      shown.delete(id);
      return row;
    });
  }),
);

/** Ends a frozen run's children, has its statement signed, then shows its outcome. Safe to repeat. */
export async function complete(context: Context, run: RunRow): Promise<void> {
  const statementJson = run.statement_json ?? "";
  const { phase, verdict, summary, finishedAt, children } = trustedJson<Statement>(statementJson).predicate;
  for (const { runId, statement } of children) {
    if (!statement) await cancel(context, runId, "Its parent run ended.");
  }
  await context.receipts.sign({ tenant: run.tenant, runId: run.id, statementJson });
  const outcome = { phase, verdict, summary: storableText(summary), finished_at: Date.parse(finishedAt) };
  const done = await show(context, { id: run.id, ...outcome });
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
