import type { Knowledge, Log } from "@runassay/mesh";
import { openSqlite } from "@runassay/mesh/db/sqlite";
import { databasePath } from "./home.ts";

interface Options {
  home: string;
  grantKey: Uint8Array;
  env: NodeJS.ProcessEnv;
  log: Log;
}

/** The vector store, opened by its first call. It has a file of its own, so that a long ingestion holds up no run. */
export function lazyVectorStore({ home, grantKey, env, log }: Options): AsyncDisposable & { knowledge: Knowledge } {
  const resources = new AsyncDisposableStack();
  let opening: Promise<Knowledge> | undefined;

  async function open(): Promise<Knowledge> {
    const [{ openVectorStore }, { getLoadablePath }] = await Promise.all([
      import("@runassay/vectorstore"),
      import("sqlite-vec"),
    ]);
    const database = resources.use(await openSqlite(databasePath(home, "knowledge.db"), getLoadablePath()));
    function announce(message: string): void {
      log.info(message);
      console.error(message);
    }
    return resources.use(await openVectorStore({ database, grantKey, env, announce })).knowledge;
  }

  const store = (): Promise<Knowledge> => (opening ??= open());
  return {
    knowledge: {
      listCollections: async (...args) => (await store()).listCollections(...args),
      deleteCollection: async (...args) => (await store()).deleteCollection(...args),
      change: async (...args) => (await store()).change(...args),
      putFile: async (...args) => (await store()).putFile(...args),
      listDocuments: async (...args) => (await store()).listDocuments(...args),
      getDocument: async (...args) => (await store()).getDocument(...args),
      search: async (...args) => (await store()).search(...args),
      reindex: async (...args) => (await store()).reindex(...args),
    },
    async [Symbol.asyncDispose]() {
      await opening?.catch(() => undefined);
      await resources.disposeAsync();
    },
  };
}
