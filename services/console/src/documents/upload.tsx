import { addToReport, emptyReport, formatBytes, type IngestReport, limits, RunassayError } from "@runassay/core";
import { type ReactNode, useState } from "react";
import { client } from "../data/client.ts";
import { Drop } from "../parts/drop.tsx";
import { Waiting } from "../parts/loaded.tsx";

function refused(file: File, error: string): IngestReport {
  return { ...emptyReport(), failed: [{ id: file.name, error }] };
}

async function send(collection: string, file: File): Promise<IngestReport> {
  const most = limits.documentFileBytes;
  if (file.size > most) return refused(file, `It is over the limit of ${formatBytes(most)}. Split it.`);
  return client.knowledge
    .uploadFile(collection, file.name, file)
    .catch((error: unknown) => refused(file, RunassayError.from(error).message));
}

/** Files go one at a time, and one that fails stops no other. More may be dropped meanwhile. */
export function Upload({ collection, changed }: { collection: string; changed: () => void }): ReactNode {
  const [waiting, setWaiting] = useState<File[]>([]);
  const [reports, setReports] = useState<IngestReport[]>([]);
  async function upload(files: File[]): Promise<void> {
    if (waiting.length === 0) setReports([]);
    setWaiting((before) => [...before, ...files]);
    for (const file of files) {
      const report = await send(collection, file);
      setReports((before) => [...before, report]);
      setWaiting((before) => before.filter((other) => other !== file));
    }
    changed();
  }
  const total = emptyReport();
  for (const report of reports) addToReport(total, report);
  const { added, updated, unchanged, failed } = total;
  return (
    <>
      <Drop take={(files) => void upload(files)} multiple>
        <strong>Drop files here, or choose them</strong>
        <span className="muted">
          PDF, Word, Markdown, HTML, text, CSV or JSON Lines. A file replaces one of the same name.
        </span>
      </Drop>
      {waiting[0] && <Waiting>Reading {waiting[0].name}</Waiting>}
      {added + updated + unchanged > 0 && (
        <p className="note good" role="status">
          {added} added, {updated} updated, {unchanged} unchanged.
        </p>
      )}
      {failed.length > 0 && (
        <p className="note bad" role="alert">
          {failed.map(({ id, error }) => `${id}: ${error}`).join("\n")}
        </p>
      )}
    </>
  );
}
