import { Changes, DocumentId, Label, parseInput, RunassayError, SearchRequest } from "@runassay/core";
import { tenantOf, type Database, type Knowledge } from "@runassay/mesh";
import type { Context } from "./context.ts";
import { getDocument, listCollections, listDocuments } from "./documents.ts";
import { deleteCollection, existingCollection, type CollectionName } from "./index/collections.ts";
import { openStore } from "./index/tables.ts";
import { SignsCache } from "./index/vectors.ts";
import { applyChanges } from "./ingest.ts";
import { reindexStep } from "./reindex.ts";
import type { Steps } from "./search/rank.ts";
import { search } from "./search/search.ts";
import { openEmbedder, readSettings, type RemoteCollection } from "./settings.ts";

export interface VectorStore extends AsyncDisposable {
  knowledge: Knowledge;
}

export interface VectorStoreOptions {
  /** SQLite must have sqlite-vec loaded. */
  database: Database;
  grantKey: Uint8Array;
  env: NodeJS.ProcessEnv;
  /** Hears of slow things that happen once, such as a model's download. */
  announce: (message: string) => void;
  /** For measuring what each step of the ranking gives. */
  steps?: Steps | undefined;
}

const reply = (value: unknown): { json: string } => ({ json: JSON.stringify(value ?? {}) });

export async function openVectorStore({
  database,
  grantKey: key,
  env,
  announce,
  steps,
}: VectorStoreOptions): Promise<VectorStore> {
  const settings = readSettings(env);
  const remotes = settings.RUNASSAY_REMOTE_COLLECTIONS;
  const store = await openStore(database);
  const context: Context = {
    store,
    embedder: openEmbedder(env, announce),
    chunking: { tokens: settings.RUNASSAY_CHUNK_TOKENS, overlap: settings.RUNASSAY_CHUNK_OVERLAP },
    signs: new SignsCache(),
  };

  function remoteOf({ tenant, collection }: CollectionName): RemoteCollection | undefined {
    parseInput(Label, collection, "collection");
    return remotes.find((remote) => remote.tenant === tenant && remote.name === collection);
  }

  function own({ tenant, collection }: CollectionName): CollectionName {
    if (!remoteOf({ tenant, collection })) return { tenant, collection };
    throw new RunassayError(
      "INVALID_INPUT",
      `Collection "${collection}" is another server's, and can only be searched.`,
    );
  }

  const knowledge: Knowledge = {
    async listCollections({ tenant }) {
      const held = (await listCollections(store, tenant)).filter(({ name }) => !remoteOf({ tenant, collection: name }));
      const others = remotes.filter((remote) => remote.tenant === tenant);
      return reply([...held, ...others.map(({ name, url }) => ({ name, remote: new URL(url).host }))]);
    },
    deleteCollection: async (request) => reply(await deleteCollection(store, own(request))),
    change: async (request, call) =>
      reply(
        await applyChanges(context, own(request), parseInput(Changes, JSON.parse(request.changesJson)), call?.signal),
      ),
    async putFile(request, call) {
      const { putFile } = await import("./put-file.ts");
      return reply(await putFile(context, { ...request, ...own(request) }, call?.signal));
    },
    listDocuments: async (request) =>
      reply(await listDocuments(store, await existingCollection(store, own(request)), request)),
    getDocument: async (request) =>
      reply(
        await getDocument(
          store,
          await existingCollection(store, own(request)),
          parseInput(DocumentId, request.id, "id"),
        ),
      ),
    reindex: async (request, call) => reply(await reindexStep(context, own(request), call?.signal)),

    async search(request, call) {
      const { collection } = request;
      const tenant = tenantOf(request, { key, call, covers: (grant) => grant.collections.includes(collection) });
      const wanted = parseInput(SearchRequest, JSON.parse(request.requestJson));
      const remote = remoteOf({ tenant, collection });
      // A filter that nothing passes costs no call to a model or a server. So `ask` learns that its collection is there.
      if (Object.values(wanted.filter ?? {}).some((values) => Array.isArray(values) && values.length === 0)) {
        const model = remote ? undefined : (await existingCollection(store, { tenant, collection })).model;
        const mode = model && context.embedder ? "hybrid" : "lexical";
        return reply({ hits: [], mode: remote ? "remote" : mode });
      }
      if (!remote) return reply(await search(context, { tenant, collection }, wanted, { signal: call?.signal, steps }));
      const { searchRemote } = await import("./search/remote.ts");
      return reply(
        await searchRemote(remote, wanted, {
          token: remote.tokenVariable && env[remote.tokenVariable],
          signal: call?.signal,
        }),
      );
    },
  };
  return { knowledge, [Symbol.asyncDispose]: async () => context.embedder?.[Symbol.asyncDispose]() };
}
