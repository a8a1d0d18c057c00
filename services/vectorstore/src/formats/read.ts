import { basename, extname } from "node:path";
import {
  DocumentInput,
  formatBytes,
  limits,
  messageOf,
  parseInput,
  type DocumentFailure,
  type RecordFields,
} from "@runassay/core";
import { storable } from "../text/analyse.ts";
import { decode } from "./decode.ts";
import { fromMarkdown, type Extracted } from "./markdown.ts";
import { csvRows, documentOf, jsonRows, type Row } from "./records.ts";

export interface SourceFile {
  /** The id of its document. Its ending decides the format. */
  id: string;
  source: string;
  content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

type Content = SourceFile["content"];

async function bytesOf(content: Content): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const part of content) {
    if ((size += part.length) > limits.documentFileBytes)
      throw new Error(`It is over ${formatBytes(limits.documentFileBytes)}. Split it.`);
    parts.push(part);
  }
  return Buffer.concat(parts);
}

async function textOf(content: Content): Promise<string> {
  const text = (await Array.fromAsync(decode([await bytesOf(content)]))).join("");
  if (text.slice(0, 1000).split("\0").length > Math.min(text.length, 1000) / 4 + 2)
    throw new Error("It is not UTF-8 text. Save it as UTF-8.");
  return text;
}

const markdown = async (content: Content): Promise<Extracted> => fromMarkdown(await textOf(content));
const plain = async (content: Content): Promise<Extracted> => ({ text: await textOf(content), sections: [] });
const html = async (content: Content): Promise<Extracted> =>
  (await import("./parser.ts")).parse({ format: "html", text: await textOf(content) });
const packed = (format: "pdf" | "docx") => async (content: Content) =>
  (await import("./parser.ts")).parse({ format, bytes: await bytesOf(content) });

const wholeFormats = new Map(
  Object.entries({
    md: markdown,
    markdown,
    mdx: markdown,
    txt: plain,
    text: plain,
    rst: plain,
    html,
    htm: html,
    pdf: packed("pdf"),
    docx: packed("docx"),
  }),
);
const recordFormats = new Map(Object.entries({ jsonl: jsonRows, ndjson: jsonRows, csv: csvRows, tsv: csvRows }));

const endingOf = (name: string): string => extname(name).slice(1).toLowerCase();

export function isReadable(name: string): boolean {
  return wholeFormats.has(endingOf(name)) || holdsRecords(name);
}

export function holdsRecords(name: string): boolean {
  return recordFormats.has(endingOf(name));
}

export function failureOf({ id, source }: { id: string; source: string }, cause: unknown): DocumentFailure {
  const reason = messageOf(cause);
  return { id: storable(id.slice(-512)), source, error: storable(reason.slice(0, 2000)) };
}

function checked({ title, ...document }: DocumentInput): DocumentInput {
  if (document.text.length > limits.documentLength) {
    throw new Error(`Its text is over ${limits.documentLength} characters. Split it.`);
  }
  return parseInput(DocumentInput, { ...document, title: title?.slice(0, 1000) });
}

async function* records(
  file: SourceFile,
  rows: AsyncIterable<Row>,
  fields: RecordFields,
): AsyncGenerator<DocumentInput | DocumentFailure> {
  const { source } = file;
  let count = 0;
  for await (const entry of rows) {
    const byRow = `${file.id}#${entry.row}`;
    count++;
    try {
      if ("error" in entry) throw new Error(entry.error);
      const { id = byRow, ...rest } = documentOf(entry.values, fields);
      yield checked({ id, ...rest, source, sections: [{ start: 0, location: { row: entry.row } }] });
    } catch (cause) {
      yield failureOf({ id: byRow, source }, cause);
    }
  }
  if (count === 0) throw new Error("It has no records.");
}

/** A file's documents: one, or one for each record. What cannot be read comes as a failure, and is never thrown. */
export async function* readDocuments(
  file: SourceFile,
  fields: RecordFields,
): AsyncGenerator<DocumentInput | DocumentFailure> {
  const { id, source, content } = file;
  const [whole, rows] = [wholeFormats.get(endingOf(id)), recordFormats.get(endingOf(id))];
  try {
    if (rows) return yield* records(file, rows(decode(content)), fields);
    if (!whole)
      throw new Error(`Its format is not one of: ${[...wholeFormats.keys(), ...recordFormats.keys()].join(", ")}.`);
    const { title, ...extracted } = await whole(content);
    yield checked({ id, source, ...extracted, title: storable(title ?? "").trim() || basename(id, extname(id)) });
  } catch (cause) {
    yield failureOf(file, cause);
  }
}
