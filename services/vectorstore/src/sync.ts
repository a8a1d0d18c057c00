import {
  addToReport,
  type Changes,
  type DocumentFailure,
  type DocumentInput,
  emptyReport,
  type IngestReport,
  limits,
} from "@runassay/core";
import { holdHeap } from "./heap.ts";

const batchCharacters = 1_000_000;
/** Batches grow while they take less than this, and shrink when they take much more. */
const batchMs = 2000;

export interface Earlier {
  id: string;
  source: string;
  failed: boolean;
}

/**
 * Sends what files hold, in batches, then deletes what they no longer hold. `earlier` lists the documents that
 * came from those files. A file that could not be read whole keeps its earlier documents.
 */
export async function sync(
  entries: AsyncIterable<DocumentInput | DocumentFailure>,
  earlier: () => AsyncIterable<Earlier> | Iterable<Earlier>,
  send: (changes: Changes) => Promise<IngestReport>,
  onProgress: (report: IngestReport) => void = () => undefined,
): Promise<IngestReport> {
  const report = emptyReport();
  const [seen, troubled] = [new Set<string>(), new Set<string | undefined>()];
  let batch: Changes = { documents: [], failures: [], delete: [] };
  let [characters, room] = [0, 64];

  async function flush(): Promise<void> {
    if (batch.documents.length + batch.failures.length + batch.delete.length === 0) return;
    holdHeap(batch.documents);
    const started = Date.now();
    addToReport(report, await send(batch));
    const tookMs = Date.now() - started;
    if (tookMs < batchMs) room = Math.min(2 * room, limits.documentsAtOnce);
    else if (tookMs > 4 * batchMs) room = Math.ceil(room / 2);
    [batch, characters] = [{ documents: [], failures: [], delete: [] }, 0];
    onProgress(report);
  }

  for await (const entry of entries) {
    if (seen.has(entry.id)) {
      const row = "sections" in entry ? entry.sections?.[0]?.location.row : undefined;
      const error = `${row ? `Row ${row} has` : "It has"} the id of an earlier document, and was left out.`;
      report.failed.push({ id: entry.id, source: entry.source, error });
      continue;
    }
    seen.add(entry.id);
    if ("error" in entry) {
      troubled.add(entry.source);
      batch.failures.push(entry);
    } else {
      batch.documents.push(entry);
      characters += entry.text.length;
    }
    if (batch.documents.length + batch.failures.length >= room || characters >= batchCharacters) await flush();
  }
  await flush();
  for await (const { id, source, failed } of earlier()) {
    if (seen.has(id) || (troubled.has(source) && !failed)) continue;
    if (batch.delete.push(id) === limits.documentsAtOnce) await flush();
  }
  await flush();
  return report;
}
