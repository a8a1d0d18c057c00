import type { RunEvent } from "@runassay/core";
import { topics, type Context } from "./context.ts";
import { insertRows, type Db, type RunRow } from "./tables.ts";

type Numbered = Pick<RunRow, "id" | "tenant" | "sequence">;
export type NewEvent = Omit<RunEvent, "sequence" | "at">;

/** Stores each run's events, in the transaction that raised its `sequence` to the last one's number. */
export async function recordEvents<Run extends Numbered>(
  tx: Db,
  runs: Run[],
  eventsOf: (run: Run) => NewEvent[],
): Promise<void> {
  const at = new Date().toISOString();
  const rows = runs.flatMap((run) =>
    eventsOf(run).map((event, index, { length }) => {
      const sequence = run.sequence - length + 1 + index;
      return { tenant: run.tenant, run_id: run.id, sequence, event_json: JSON.stringify({ sequence, at, ...event }) };
    }),
  );
  await insertRows(rows, (some) => tx.insertInto("run_events").values(some));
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
