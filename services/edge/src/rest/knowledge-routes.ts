import {
  Changes,
  Collection,
  DocumentPage,
  formatBytes,
  IngestReport,
  type KnowledgeApi,
  limits,
  RecordFields,
  ReindexProgress,
  RunassayError,
  SearchRequest,
  SearchResult,
  StoredDocument,
} from "@runassay/core";
import * as z from "zod";
import { readBody, readBytes } from "./body.ts";
import { defineRoute, type RouteCall } from "./route.ts";

async function readFile(request: Request): Promise<Blob> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const part of readBytes(request)) {
    if ((size += part.length) > limits.documentFileBytes) {
      const limit = formatBytes(limits.documentFileBytes);
      throw new RunassayError(
        "TOO_LARGE",
        `An upload may be at most ${limit}. runassay ingest takes JSONL and CSV of any size.`,
      );
    }
    parts.push(new Uint8Array(part));
  }
  return new Blob(parts);
}

/** For the routes that give documents' text, which an administrator can close so that only `ask` reads it. */
function reading({ api, edge }: RouteCall<unknown>): KnowledgeApi {
  if (!edge.settings.disabledKinds.includes("search")) return api.knowledge;
  throw new RunassayError("FORBIDDEN", "The administrator has turned search off. Use ask.");
}

export const knowledgeRoutes = [
  defineRoute({
    method: "get",
    path: "/v1/collections",
    operationId: "listCollections",
    summary: "List the collections.",
    reply: z.strictObject({ collections: z.array(Collection) }),
    handle: async ({ api }) => ({ collections: await api.knowledge.listCollections() }),
  }),
  defineRoute({
    method: "delete",
    path: "/v1/collections/{name}",
    operationId: "deleteCollection",
    summary: "Delete a collection with all its documents.",
    reply: z.strictObject({}),
    handle: ({ api, param }) => api.knowledge.deleteCollection(param("name")),
  }),
  defineRoute({
    method: "post",
    path: "/v1/collections/{name}/search",
    operationId: "search",
    summary: "Find the passages that best match a query. It needs no chat model.",
    scope: "read",
    body: SearchRequest,
    reply: SearchResult,
    handle: async (call) => reading(call).search(call.param("name"), await readBody(call.http, SearchRequest)),
  }),
  defineRoute({
    method: "post",
    path: "/v1/collections/{name}/documents",
    operationId: "changeDocuments",
    summary:
      "Add, replace and delete documents, making the collection if need be. An unchanged one is not embedded again.",
    body: Changes,
    reply: IngestReport,
    handle: async ({ api, param, http }) => api.knowledge.change(param("name"), await readBody(http, Changes)),
  }),
  defineRoute({
    method: "put",
    path: "/v1/collections/{name}/files/{file}",
    slashesIn: "file",
    operationId: "uploadFile",
    summary: "Index a Markdown, text, HTML, PDF, DOCX, JSONL or CSV file, in place of an earlier one of that name.",
    query: RecordFields,
    body: "application/octet-stream",
    reply: IngestReport,
    handle: async ({ api, param, http, query }) =>
      api.knowledge.uploadFile(param("name"), param("file"), await readFile(http.req.raw), query),
  }),
  defineRoute({
    method: "get",
    path: "/v1/collections/{name}/documents",
    operationId: "listDocuments",
    summary: "List a collection's documents by id, with those that failed and why.",
    query: z.strictObject({
      cursor: z.string().optional(),
      limit: z.coerce.number().int().min(1).max(limits.documentsAtOnce).optional(),
    }),
    reply: DocumentPage,
    handle: ({ api, param, query }) => api.knowledge.listDocuments(param("name"), query),
  }),
  defineRoute({
    method: "get",
    path: "/v1/collections/{name}/documents/{documentId}",
    slashesIn: "documentId",
    operationId: "getDocument",
    summary: "Read a document's text, which its digest and every offset refer to.",
    reply: StoredDocument,
    handle: (call) => reading(call).getDocument(call.param("name"), call.param("documentId")),
  }),
  defineRoute({
    method: "delete",
    path: "/v1/collections/{name}/documents/{documentId}",
    slashesIn: "documentId",
    operationId: "deleteDocument",
    summary: "Delete a document.",
    reply: IngestReport,
    handle: ({ api, param }) => api.knowledge.change(param("name"), { delete: [param("documentId")] }),
  }),
  defineRoute({
    method: "post",
    path: "/v1/collections/{name}/reindex",
    operationId: "reindex",
    summary: "Embed some more passages with the store's present model. Call it until it has finished.",
    reply: ReindexProgress,
    handle: ({ api, param }) => api.knowledge.reindex(param("name")),
  }),
];
