import type { Grade, Item, Result } from "@runassay/core";
import type { Conclusion, Job } from "../job.ts";
import type { Budget } from "./budget.ts";
import { conditionsOf, type Tables } from "./conditions.ts";
import { Failure } from "./failure.ts";
import { ahead } from "./lanes.ts";

export interface Graded {
  grade: Grade;
  result: Result;
  /** Fails the item, yet keeps its result. */
  error?: Item["error"];
}

/** Stores a text that the caller can read, within the job's budget of output, and gives its name at once. */
export type Attach = (name: string, mediaType: string, text: string) => string;

export interface Batch<Entry> {
  entries: Entry[];
  compute(entry: Entry, position: number, attach: Attach): Promise<Graded>;
  /** Whatever a reader of the receipt needs to repeat the work, such as versions. Asked after each item. */
  conditions?(): Tables;
}

/** How many items may wait for their files to be stored, while the next is computed. */
const mostUnreported = 32;

function summaryOf(items: Item[]): string {
  const failed = items.filter(({ error }) => error);
  const [first] = failed;
  if (first?.error && items.every(({ error }) => error?.message === first.error?.message)) return first.error.message;
  const computed = items.filter(({ error }) => !error);
  const byGrade = Map.groupBy(computed, ({ grade }) => grade);
  const grades = Array.from(byGrade, ([grade, { length }]) => `${length} ${grade}`).join(", ");
  const done = `Computed ${computed.length} of ${items.length}${grades && `: ${grades}`}.`;
  if (!first) return done;
  const named = failed.slice(0, 5).map(({ id, error }) => `${id} (${error?.code})`);
  return `${done} Failed: ${named.join(", ")}${failed.length > named.length ? " and more" : ""}.`;
}

/**
 * Computes each entry that no earlier attempt finished, and reports it once its files are stored.
 * One that fails stops no other. An operation with one answer is a batch of one, named for the operation.
 */
export async function runBatch<Entry extends { id: string }>(
  job: Job,
  budget: Budget,
  batch: Batch<Entry>,
): Promise<Conclusion> {
  async function itemOf(entry: Entry, position: number, storing: Promise<unknown>[]): Promise<Item> {
    const attach: Attach = (name, mediaType, text) => {
      budget.spendOutput(Buffer.byteLength(text));
      storing.push(ahead(job.artifact(name, mediaType, text)));
      return name;
    };
    try {
      await budget.pause();
      const graded = await batch.compute(entry, position, attach);
      budget.spendOutput(JSON.stringify(graded).length);
      return { id: entry.id, ...graded };
    } catch (error) {
      job.signal.throwIfAborted();
      if (!(error instanceof Failure)) throw error;
      return { id: entry.id, grade: "unknown", error: { code: error.code, message: error.message } };
    }
  }

  const total = batch.entries.length;
  const items: Item[] = [];
  const reports: Promise<unknown>[] = [];
  const conditions = await conditionsOf(job, () => batch.conditions?.() ?? {});
  for (const [position, entry] of batch.entries.entries()) {
    const earlier = job.finishedItems.get(position);
    const storing = reports.slice(-1);
    const item = earlier ?? (await itemOf(entry, position, storing));
    items.push(item);
    if (earlier) continue;
    await conditions.save();
    const report = (): void => {
      job.item(position, item);
      if (total > 1) job.progress("Computing", { done: position + 1, total });
    };
    reports.push(ahead(Promise.all(storing).then(report)));
    await reports.at(-mostUnreported);
  }
  await reports.at(-1);
  const findings = items.flatMap(({ id, error }) => (error ? [{ ...error, message: `${id}: ${error.message}` }] : []));
  return {
    summary: summaryOf(items),
    findings,
    result: { total, done: total - findings.length, failed: findings.length },
    conditions: conditions.all(),
  };
}

/** An item's id as part of an artifact's name. The position keeps it unique. */
export function fileStem({ id }: { id: string }, position: number): string {
  return `${position}-${id.replaceAll(/[^\w-]+/g, "_")}`;
}
