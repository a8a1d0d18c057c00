import * as z from "zod";
import { limits } from "./limits.ts";
import { Digest, Label } from "./names.ts";

export const defaultCollection = "default";

/** Neither store can keep U+0000 or half a surrogate pair. */
const Storable = z.string().refine((text) => !text.includes("\0") && text.isWellFormed(), "must be text, without NUL");

/** No address can name "." or "..", however it is escaped. */
export const DocumentId = Storable.min(1)
  .max(limits.documentIdLength)
  .refine((id) => id !== "." && id !== "..", 'must not be "." or ".."');

export const Location = z.strictObject({
  page: z.int().optional(),
  heading: z.string().max(1000).optional().describe('The headings above, joined by " > ".'),
  row: z.int().optional(),
  tableHeader: z.string().max(1000).optional().describe("The header of a table that began in an earlier passage."),
});
export type Location = z.output<typeof Location>;

const MetadataText = Storable.max(limits.metadataLength);
const MetadataValue = z.union([MetadataText, z.number(), z.boolean()]);

function fields<Value extends z.ZodType>(value: Value): z.ZodRecord<z.ZodString, Value> {
  const most = limits.metadataFields;
  return z
    .record(MetadataText, value)
    .refine((record) => Object.keys(record).length <= most, `may have at most ${most} fields`);
}

export const DocumentInput = z.strictObject({
  id: DocumentId,
  title: z.string().max(1000).optional(),
  text: z.string().max(limits.documentLength),
  source: Storable.max(4096).optional().describe("Where it came from, such as a path or an address."),
  metadata: fields(MetadataValue).optional().describe("Fields that a search can filter by."),
  sections: z
    .array(z.strictObject({ start: z.int().min(0), location: Location }))
    .optional()
    .describe("Where each page or heading starts in the text. No passage crosses one."),
});
export type DocumentInput = z.output<typeof DocumentInput>;

export const DocumentFailure = z.strictObject({
  id: DocumentId,
  source: DocumentInput.shape.source,
  error: Storable.max(2000),
});
export type DocumentFailure = z.output<typeof DocumentFailure>;

export const Changes = z.strictObject({
  documents: z.array(DocumentInput).max(limits.documentsAtOnce).default([]),
  failures: z
    .array(DocumentFailure)
    .max(limits.documentsAtOnce)
    .default([])
    .describe("What the sender could not read, to be listed with its reason."),
  delete: z.array(DocumentId).max(limits.documentsAtOnce).default([]),
});
export type Changes = z.output<typeof Changes>;

export const IngestReport = z.strictObject({
  added: z.int(),
  updated: z.int(),
  unchanged: z.int(),
  deleted: z.int(),
  failed: z.array(DocumentFailure),
});
export type IngestReport = z.output<typeof IngestReport>;

export const RecordFields = z.strictObject({
  idField: z.string().optional(),
  titleField: z.string().optional(),
  textField: z.string().optional(),
});
export type RecordFields = z.output<typeof RecordFields>;

export const DocumentSummary = z.strictObject({
  id: z.string(),
  title: z.string(),
  source: z.string().optional(),
  status: z
    .enum(["indexed", "outdated", "failed"])
    .describe("outdated: the last update failed, and the version before it is still searched."),
  error: z.string().optional(),
  version: z.int(),
  digest: Digest.optional().describe("The SHA-256 of the document's text, as UTF-8."),
  passages: z.int(),
  updatedAt: z.string(),
});
export type DocumentSummary = z.output<typeof DocumentSummary>;

export const StoredDocument = DocumentSummary.extend({
  metadata: z.record(z.string(), MetadataValue),
  text: z.string(),
});
export type StoredDocument = z.output<typeof StoredDocument>;

export const DocumentPage = z.strictObject({ documents: z.array(DocumentSummary), nextCursor: z.string().optional() });
export type DocumentPage = z.output<typeof DocumentPage>;

export const Collection = z.strictObject({
  name: Label,
  documents: z.int().optional(),
  passages: z.int().optional(),
  model: z.string().optional().describe("The embedding model. Without one, search is lexical."),
  dimension: z.int().optional(),
  remote: z.string().optional().describe("The MCP server that answers for it."),
});
export type Collection = z.output<typeof Collection>;

export const SearchRequest = z.strictObject({
  query: z
    .string()
    .max(limits.queryLength)
    .regex(/\S/, "must not be empty")
    .describe("Plain text. There is no query syntax."),
  limit: z.int().min(1).max(limits.hits).default(5),
  filter: fields(
    z.union(
      [MetadataValue, z.array(MetadataValue).max(limits.filterValues)],
      `must be a number, a boolean, a text of up to ${limits.metadataLength} characters, or a list of up to ${limits.filterValues} of them`,
    ),
  )
    .optional()
    .describe("Metadata fields, or documentId, and the value that each must have. A list means any of its values."),
});
export type SearchRequest = z.output<typeof SearchRequest>;

export const Hit = z.strictObject({
  passageId: z.string(),
  documentId: z.string(),
  version: z.int(),
  digest: Digest.describe("The SHA-256 of the document's text."),
  title: z.string(),
  text: z.string(),
  start: z.int().describe("Where the passage starts in the document's text, in UTF-16 code units."),
  location: Location,
  score: z.number(),
});
export type Hit = z.output<typeof Hit>;

export const SearchResult = z.strictObject({
  hits: z.array(Hit),
  mode: z.enum(["hybrid", "lexical", "remote"]),
  notice: z.string().optional().describe("Why the search was only lexical."),
});
export type SearchResult = z.output<typeof SearchResult>;

export const ReindexProgress = z.strictObject({ done: z.int(), total: z.int(), finished: z.boolean() });
export type ReindexProgress = z.output<typeof ReindexProgress>;

/** What one tenant can do with its collections. */
export interface KnowledgeApi {
  listCollections(): Promise<Collection[]>;
  deleteCollection(collection: string): Promise<Record<string, never>>;
  /** Adds, replaces and deletes documents, making the collection if need be. */
  change(collection: string, changes: z.input<typeof Changes>): Promise<IngestReport>;
  /** Reads a file on the server. Its name's ending decides the format. */
  uploadFile(collection: string, name: string, content: Blob, fields?: RecordFields): Promise<IngestReport>;
  listDocuments(collection: string, page?: { cursor?: string | undefined; limit?: number }): Promise<DocumentPage>;
  getDocument(collection: string, id: string): Promise<StoredDocument>;
  search(collection: string, request: z.input<typeof SearchRequest>): Promise<SearchResult>;
  /** Embeds some more passages with the present model. The collection switches to it with the last. */
  reindex(collection: string): Promise<ReindexProgress>;
}

export function emptyReport(): IngestReport {
  return { added: 0, updated: 0, unchanged: 0, deleted: 0, failed: [] };
}

export function addToReport(total: IngestReport, more: IngestReport): void {
  for (const count of ["added", "updated", "unchanged", "deleted"] as const) total[count] += more[count];
  total.failed.push(...more.failed);
}

/** The collection that was named; failing that the tenant's only one, or the default. */
export async function chosenCollection(api: KnowledgeApi, named: string | undefined): Promise<string> {
  if (named !== undefined) return named;
  const [only, another] = await api.listCollections();
  return only && !another ? only.name : defaultCollection;
}
