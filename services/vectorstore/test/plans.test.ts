import { openPostgres } from "@runassay/mesh/db/postgres";
import { sql } from "kysely";
import { afterAll, expect, it } from "vitest";
import { log } from "../../../test/support/columns.ts";
import { wordVector } from "../../../test/support/embeddings.ts";
import { startPostgres } from "../../../test/support/servers.ts";
import { listDocuments } from "../src/documents.ts";
import { writing } from "../src/index/collections.ts";
import { openStore, type Store } from "../src/index/tables.ts";
import { SignsCache } from "../src/index/vectors.ts";
import { knownDocuments, removeDocuments } from "../src/index/write.ts";
import { applyChanges } from "../src/ingest.ts";
import { rank } from "../src/search/rank.ts";
import { openReader } from "../src/search/reader.ts";

const postgres = await startPostgres(["autovacuum=off"]);
afterAll(() => postgres[Symbol.asyncDispose]());

const embedder = {
  model: "words",
  embed: async (texts: string[]) => texts.map((text) => wordVector(text, 32)),
  [Symbol.asyncDispose]: async () => {},
};

async function rowsRead({ db }: Store) {
  const { rows } = await sql<{ count: number }>`select sum(pg_stat_get_xact_tuples_returned(oid))::integer as count
    from pg_class where relnamespace = 'public'::regnamespace`.execute(db);
  return rows[0]!.count;
}

it.each([
  ["no statistics", sql`select 1`],
  ["the statistics of another collection", sql`analyze`],
])("reads only the rows that it needs, when Postgres has %s", async (_, gather) => {
  await using database = await openPostgres(await postgres.newDatabase(), log);
  const signs = new SignsCache();
  const context = { store: await openStore(database), embedder, chunking: { tokens: 240, overlap: 30 }, signs };
  const fill = (collection: string, length: number) => {
    const documents = Array.from({ length }, (_one, at) => ({ id: `d${at}`, title: `Note ${at}`, text: "Pallets." }));
    return applyChanges(context, { tenant: "t", collection }, { documents, failures: [], delete: [] });
  };
  await fill("earlier", 200);
  await gather.execute(database.kysely);
  await fill("c", 3000);

  await writing(context.store, { tenant: "t", collection: "c" }, async (store, collection) => {
    const before = await rowsRead(store);
    const reader = await openReader({ store, signs }, collection, {
      vector: wordVector("note 7", 32),
      filter: undefined,
    });
    expect(await rank(reader, "note 7", 1)).toMatchObject([{ documentId: "d7" }]);
    await listDocuments(store, collection, { limit: 10 });
    const known = await knownDocuments(store, collection.id, ["d5", "d2999"]);
    await removeDocuments(store, collection, [...known.values()]);
    expect((await rowsRead(store)) - before).toSatisfy((rows) => rows > 200 && rows < 1000);
  });
});
