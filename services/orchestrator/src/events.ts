import type { RunEvent } from "@runassay/core";
import { topics, type Context } from "./context.ts";
import type { Db, RunRow } from "./tables.ts";

type Numbered = Pick<RunRow, "id" | "tenant" | "sequence">;

/** Stores events in the transaction that raised the run's `sequence` to the last one's number. */
export async function recordEvents(tx: Db, run: Numbered, events: Omit<RunEvent, "sequence" | "at">[]): Promise<void> {
  if (events.length === 0) return;
  const at = new Date().toISOString();
  const rows = events.map((event, index) => {
    const sequence = run.sequence - events.length + 1 + index;
    return { tenant: run.tenant, run_id: run.id, sequence, event_json: JSON.stringify({ sequence, at, ...event }) };
  });
  await tx.insertInto("run_events").values(rows).execute();
}

/** Tells all who wait that a run has changed its state. Call it after the commit. */
export function announce({ bus, owner }: Context, run: Numbered & Pick<RunRow, "state" | "pool" | "kind">): void {
  bus.publish(topics.run(run.id), run.sequence);
  if (run.state === "queued") {
    bus.publish(topics.pool(run.pool));
    owner?.onQueued(run);
  }
  bus.publish(run.state === "done" ? topics.finished(run.id) : topics.demand);
}
