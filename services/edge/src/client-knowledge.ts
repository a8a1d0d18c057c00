import type { KnowledgeApi } from "@runassay/core";
import { withBody, type Transport } from "./client-transport.ts";

/** The REST routes of collections, as a KnowledgeApi. */
export function knowledgeClient({ json, listed }: Transport): KnowledgeApi {
  const under = (...parts: string[]): string => ["collections", ...parts.map(encodeURIComponent)].join("/");
  return {
    listCollections: () => listed("collections", under()),
    deleteCollection: (collection) => json(under(collection), {}, { method: "DELETE" }),
    change: (collection, changes) => json(under(collection, "documents"), {}, withBody("POST", changes)),
    uploadFile: (collection, name, body, fields) =>
      json(under(collection, "files", name), fields, { method: "PUT", body }),
    listDocuments: (collection, page) => json(under(collection, "documents"), page),
    getDocument: (collection, id) => json(under(collection, "documents", id)),
    search: (collection, request) => json(under(collection, "search"), {}, withBody("POST", request)),
    reindex: (collection) => json(under(collection, "reindex"), {}, withBody("POST", {})),
  };
}
