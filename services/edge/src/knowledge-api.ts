import { limits, type Collection, type KnowledgeApi } from "@runassay/core";
import { trustedJson, type Knowledge } from "@runassay/mesh";

async function parsed<Value>(reply: Promise<{ json: string }>): Promise<Value> {
  return trustedJson<Value>((await reply).json);
}

/** One tenant's view of the vector store. */
export function knowledgeApi(knowledge: Knowledge, tenant: string): KnowledgeApi {
  const slow = { tenant, waitSeconds: limits.waitSeconds };
  return {
    listCollections: () => parsed<Collection[]>(knowledge.listCollections({ tenant })),
    deleteCollection: (collection) => parsed(knowledge.deleteCollection({ ...slow, collection })),
    change: (collection, changes) =>
      parsed(knowledge.change({ ...slow, collection, changesJson: JSON.stringify(changes) })),
    uploadFile: async (collection, name, file, fields) =>
      parsed(knowledge.putFile({ ...fields, ...slow, collection, name, content: await file.bytes() })),
    listDocuments: (collection, page) => parsed(knowledge.listDocuments({ ...page, tenant, collection })),
    getDocument: (collection, id) => parsed(knowledge.getDocument({ tenant, collection, id })),
    search: (collection, request) =>
      parsed(knowledge.search({ tenant, collection, requestJson: JSON.stringify(request) })),
    reindex: (collection) => parsed(knowledge.reindex({ ...slow, collection })),
  };
}
