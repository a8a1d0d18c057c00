import { repeat } from "@runassay/mesh";
import type { Context, Owner } from "./context.ts";
import { announce } from "./events.ts";
import { requeue } from "./leasing.ts";

/** Keeps a sign of this process's life in the database, so that no other takes its runs. */
export async function stayAlive({ db, timing, log }: Context, { id }: Owner): Promise<AsyncDisposable> {
  const lifeMs = timing.leaseMs / 2;
  async function beat(): Promise<void> {
    const expires_at = Date.now() + lifeMs;
    await db
      .insertInto("owners")
      .values({ id, expires_at })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ expires_at }))
      .execute();
  }
  await beat();
  const beating = repeat(beat, { everyMs: lifeMs / 5, log });
  return {
    async [Symbol.asyncDispose]() {
      await beating[Symbol.asyncDispose]();
      await db
        .deleteFrom("owners")
        .where((row) => row.or([row("id", "=", id), row("expires_at", "<", Date.now())]))
        .execute();
    },
  };
}

/** Takes over unfinished runs whose process has died: one run with its descendants, or all of them. */
export async function adopt(context: Context, owner: Owner, runId?: string): Promise<void> {
  const { db } = context;
  const living = db.selectFrom("owners").select("id").where("expires_at", ">", Date.now());
  const orphans = db
    .updateTable("runs")
    .set({ owner: owner.id })
    .where("finished_at", "is", null)
    .where("owner", "!=", owner.id)
    .where("owner", "not in", living)
    .returningAll();
  const runs = await (runId ? orphans.where("id", "=", runId) : orphans).execute();
  for (const run of runs) {
    if (run.state === "queued") announce(context, run);
    if (run.state === "leased")
      await requeue(context, run, { code: "ENGINE_LOST", message: `${run.worker} has died.` });
    if (!runId) continue;
    const children = await db.selectFrom("runs").select("id").where("parent_id", "=", runId).execute();
    for (const child of children) await adopt(context, owner, child.id);
  }
}
