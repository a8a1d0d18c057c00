import { createReadStream, existsSync } from "node:fs";
import {
  hasCode,
  Label,
  parseInput,
  RunassayError,
  type DocumentFailure,
  type DocumentInput,
  type IngestReport,
  type KnowledgeApi,
  type RecordFields,
} from "@runassay/core";
import { isWithin } from "@runassay/mesh/paths";
import { failureOf, holdsRecords, readDocuments } from "@runassay/vectorstore/formats/read";
import { sync, type Earlier } from "@runassay/vectorstore/sync";
import { print, printable, type GlobalOptions } from "../output.ts";
import { openSession } from "../session.ts";
import { everyDocument } from "./commands.ts";
import { progressBar } from "./text.ts";
import { walk, type Found } from "./walk.ts";

async function* held(knowledge: KnowledgeApi, collection: string): AsyncGenerator<Earlier> {
  try {
    for await (const { id, source = "", status } of everyDocument(knowledge, collection))
      yield { id, source, failed: status === "failed" };
  } catch (error) {
    if (!hasCode(error, "NOT_FOUND")) throw error;
  }
}

/** A file keeps the id that it has. A new one whose id is another file's, which still exists, goes by its whole path. */
async function settleIds(files: Found[], earlier: AsyncIterable<Earlier>): Promise<void> {
  const bySource = new Map(files.map((file) => [file.source, file]));
  const wanted = new Set(files.map(({ id }) => id));
  const owners = new Map<string, string>();
  for await (const { id: whole, source } of earlier) {
    const id = holdsRecords(source) ? /^(.+)#\d+$/.exec(whole)?.[1] : whole;
    if (!id || holdsRecords(id) !== holdsRecords(source)) continue;
    const file = bySource.get(source);
    if (file) file.id = id;
    if (file || (wanted.has(id) && existsSync(source))) owners.set(id, source);
  }
  for (const file of files) {
    if ((owners.get(file.id) ?? file.source) !== file.source) file.id = file.source;
    owners.set(file.id, file.source);
  }
}

function counts({ added, updated, unchanged, deleted, failed }: IngestReport): string {
  return `${added} added, ${updated} updated, ${unchanged} unchanged, ${deleted} deleted, ${failed.length} failed`;
}

async function ingestFiles(
  knowledge: KnowledgeApi,
  collection: string,
  { roots, files }: ReturnType<typeof walk>,
  fields: RecordFields,
): Promise<IngestReport> {
  const totalBytes = files.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  let readBytes = 0;
  async function* contentOf({ source }: Found): AsyncGenerator<Uint8Array> {
    for await (const piece of createReadStream(source) as AsyncIterable<Buffer>) {
      readBytes += piece.length;
      yield piece;
    }
  }
  async function* entries(): AsyncGenerator<DocumentInput | DocumentFailure> {
    for (const file of files) {
      if (file.trouble) yield failureOf(file, file.trouble);
      else yield* readDocuments({ ...file, content: contentOf(file) }, fields);
    }
  }
  const unread = files.filter(({ trouble }) => trouble).map(({ source }) => source);
  async function* earlier(): AsyncGenerator<Earlier> {
    for await (const document of held(knowledge, collection)) {
      const under = (folder: string): boolean => isWithin(document.source, folder);
      if (roots.some(under) && !unread.some(under)) yield document;
    }
  }

  await settleIds(files, held(knowledge, collection));
  using bar = progressBar();
  bar.show(0, `${files.length} files`);
  return await sync(
    entries(),
    earlier,
    (changes) => knowledge.change(collection, changes),
    (report) => bar.show(readBytes / totalBytes, counts(report)),
  );
}

export async function ingest(
  paths: string[],
  options: GlobalOptions & RecordFields & { collection: string },
): Promise<void> {
  const collection = parseInput(Label, options.collection, "--collection");
  const found = walk(paths);
  // An empty folder is more often a missing mount than a wish to delete everything.
  if (found.files.length === 0) {
    throw new RunassayError(
      "INVALID_INPUT",
      `There is no Markdown, text, HTML, PDF, DOCX, JSONL or CSV file in ${paths.join(", ")}. Nothing was changed.`,
    );
  }
  await using session = await openSession();
  const report = await ingestFiles(session.api.knowledge, collection, found, options);
  const { skipped } = found;
  for (const { id, error } of report.failed) console.error(printable(`${id}: ${error}`));
  const some = `${skipped.slice(0, 5).join(", ")}${skipped.length > 5 ? ` and ${skipped.length - 5} more` : ""}`;
  print(
    options,
    { ...report, skipped },
    () => `${collection}: ${counts(report)}.${some && `\nSkipped, as links or other formats: ${some}`}`,
  );
  if (report.failed.length > 0) process.exitCode = 1;
}
