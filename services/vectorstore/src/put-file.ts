import { DocumentId, parseInput, type IngestReport } from "@runassay/core";
import type { PutFileRequest } from "@runassay/mesh/generated/runassay/v1/knowledge";
import type { Context } from "./context.ts";
import { holdsRecords, readDocuments } from "./formats/read.ts";
import { findCollection } from "./index/collections.ts";
import { applyChanges } from "./ingest.ts";
import { sync, type Earlier } from "./sync.ts";

const pieceBytes = 64 * 1024;

/** Reads an uploaded file, and replaces what an earlier upload of that name gave. */
export function putFile(context: Context, request: PutFileRequest, signal?: AbortSignal): Promise<IngestReport> {
  const id = parseInput(DocumentId, request.name, "name");
  const source = `upload:${id}`;
  function* content(): Generator<Uint8Array> {
    for (let at = 0; at < request.content.length; at += pieceBytes) yield request.content.subarray(at, at + pieceBytes);
  }
  async function* earlier(): AsyncGenerator<Earlier> {
    // Any other file gives one document, which the next replaces.
    if (!holdsRecords(id)) return;
    const collection = await findCollection(context.store, request);
    const rows = await context.store.db
      .selectFrom("documents")
      .select(["id", "version"])
      .where("collection", "=", collection?.id ?? -1)
      .where("source", "=", source)
      .execute();
    yield* rows.map((row) => ({ id: row.id, source, failed: row.version === 0 }));
  }
  const entries = readDocuments({ id, source, content: content() }, request);
  return sync(entries, earlier, (changes) => applyChanges(context, request, changes, signal));
}
