import { issueGrant, sha256Hex } from "@runassay/mesh";
import { reading } from "@runassay/vectorstore/index/collections";
import { openStore } from "@runassay/vectorstore/index/tables";
import { SignsCache } from "@runassay/vectorstore/index/vectors";
import { rank } from "@runassay/vectorstore/search/rank";
import { openReader } from "@runassay/vectorstore/search/reader";
import * as fc from "fast-check";
import { sql } from "kysely";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { columns, type Column } from "../../support/columns.ts";
import { pdfOf } from "../../support/documents.ts";
import { startEmbeddings, wordVector } from "../../support/embeddings.ts";
import { openStoreOn } from "../../support/vectorstore.ts";

const c = { tenant: "default", collection: "c" };
const lexical = { RUNASSAY_EMBEDDINGS: "none" };
const found = ({ hits }: { hits: { documentId: string }[] }) => hits.map(({ documentId }) => documentId);
const fillers = (count: number, from = 0) =>
  Array.from({ length: count }, (_, at) => ({
    id: `filler-${from + at}`,
    text: `Stock note ${from + at} about pallets.`,
  }));

const book = { id: "book", title: "Salt Roads", text: "Salt Roads is a novel written by Odile Marchetti." };
const author = { id: "author", title: "Odile Marchetti (writer)", text: "She grew up in Trieste." };

describe.each(columns)("the vector store on $name", ({ name, open }) => {
  let column: Column;
  beforeAll(async () => {
    column = await open();
  });
  afterAll(() => column[Symbol.asyncDispose]());

  async function setUp(env?: Record<string, string>) {
    const resources = new AsyncDisposableStack();
    const [record, embeddings] = [await column.newRecord(), resources.use(await startEmbeddings())];
    const another = async (more = env) =>
      resources.use(await openStoreOn(column, record, { env: { ...embeddings.env, ...more } }));
    return { store: await another(), another, embeddings, [Symbol.asyncDispose]: () => resources.disposeAsync() };
  }

  it("gives passages that stand at their offsets in a text with their digest", async () => {
    await using site = await setUp();
    const long = Array.from({ length: 200 }, (_, at) => `Sentence ${at} tells of 😀 valve${at}.`).join(" ");
    await site.store.uploadFile("c", "guide.md", new Blob([`# Guide\n\n## Valves\n\n${long}\n`]));
    const { hits, mode } = await site.store.search("c", { query: "valve150" });
    const { text, digest } = await site.store.getDocument("c", "guide.md");
    expect([mode, digest]).toEqual(["hybrid", `sha256:${sha256Hex(text)}`]);
    expect(hits[0]).toMatchObject({ title: "Guide", digest, version: 1, location: { heading: "Valves" } });
    expect(hits[0]!.text).toContain("valve150");
    for (const hit of hits) expect(text.slice(hit.start, hit.start + hit.text.length)).toBe(hit.text);
  });

  it("finds by vector what shares no word with the query", async () => {
    await using site = await setUp();
    site.embeddings.embed = (text) => wordVector(text.replace("automobile", "car"));
    await site.store.change("c", { documents: [...fillers(600), { id: "car", text: "car" }] });
    expect(found(await site.store.search("c", { query: "automobile", limit: 1 }))).toEqual(["car"]);
  });

  it("embeds nothing for an unchanged record, even one that moved, and deletes what left the file", async () => {
    await using site = await setUp();
    const put = (...records: object[]) =>
      site.store.uploadFile("c", "r.jsonl", new Blob([records.map((record) => JSON.stringify(record)).join("\n")]));
    expect(await put(book, author)).toMatchObject({ added: 2 });
    site.embeddings.texts = 0;
    expect(await put(author)).toEqual({ added: 0, updated: 0, unchanged: 1, deleted: 1, failed: [] });
    expect(site.embeddings.texts).toBe(0);
    expect((await site.store.search("c", { query: "Trieste novel" })).hits).toMatchObject([
      { documentId: "author", location: { row: 1 } },
    ]);
  });

  it.each([
    ["before", [author, book]],
    ["after", [book, author]],
  ])("follows a title link to a document that arrived %s", async (_, documents) => {
    await using site = await setUp(lexical);
    await site.store.change("c", { documents: fillers(20) });
    for (const document of documents) await site.store.change("c", { documents: [document] });
    const result = await site.store.search("c", { query: "Which town raised the author of Salt Roads?" });
    expect(result).toMatchObject({ mode: "lexical", notice: expect.stringContaining("no embeddings") });
    expect(found(result)).toEqual(["book", "author"]);
  });

  it("follows a shared name between documents without titles", async () => {
    await using site = await setUp(lexical);
    const documents = [
      { id: "book", text: book.text },
      { id: "life", text: "As a child, Odile Marchetti sailed." },
    ];
    await site.store.change("c", { documents: [...fillers(20), ...documents] });
    expect(found(await site.store.search("c", { query: "Salt Roads" }))).toEqual(["book", "life"]);
  });

  it("lets no passage reach another tenant or collection, or pass a filter, by search or by link", async () => {
    await using site = await setUp();
    const [ours, theirs] = [site.store.as("ours"), site.store.as("theirs")];
    await theirs.change("c", { documents: [author, ...fillers(5)] });
    await ours.change("other", { documents: [author] });
    await ours.change("c", { documents: [book] });
    for (const query of ["Salt Roads", "Odile Marchetti", "Trieste"])
      expect(found(await ours.search("c", { query }))).toEqual(["book"]);
    await expect(ours.getDocument("c", "author")).rejects.toMatchObject({ code: "NOT_FOUND" });
    await expect(theirs.search("other", { query: "Trieste" })).rejects.toMatchObject({ code: "NOT_FOUND" });
    expect((await theirs.listCollections()).map((one) => one.name)).toEqual(["c"]);
    await ours.deleteCollection("c");
    expect(found(await theirs.search("c", { query: "Trieste", limit: 1 }))).toEqual(["author"]);

    await theirs.change("c", { documents: [{ ...book, metadata: { shelf: "open" } }] });
    for (const filter of [{ shelf: "open" }, { documentId: ["book"] }] as Record<string, string | string[]>[]) {
      expect(found(await theirs.search("c", { query: "Salt Roads by Odile Marchetti", filter }))).toEqual(["book"]);
    }
    expect(
      found(await theirs.search("c", { query: "Salt Roads", filter: { shelf: "open", documentId: "author" } })),
    ).toEqual([]);
  });

  it("lets an engine search only what its grant names", async () => {
    await using site = await setUp();
    for (const collection of ["c", "secret"]) await site.store.change(collection, { documents: [book] });
    const engine = await site.store.asEngine();
    const grant = issueGrant(site.store.grantKey, {
      tenant: "default",
      digests: [],
      collections: ["c"],
      expiresAt: Date.now() + 600_000,
    });
    const requestJson = JSON.stringify({ query: "novel" });
    expect(found(JSON.parse((await engine.search({ grant, collection: "c", requestJson })).json))).toEqual(["book"]);
    await expect(engine.search({ grant, collection: "secret", requestJson })).rejects.toMatchObject({
      code: "FORBIDDEN",
    });
  });

  it("keeps the old version whole when the embedder is down, and says so", async () => {
    await using site = await setUp();
    const put = (port: number) =>
      site.store.change("c", { documents: [{ id: "net", text: `It listens on port ${port}.` }] });
    await put(80);
    site.embeddings.status = 503;
    await expect(put(443)).rejects.toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining("503") });
    expect((await site.store.listDocuments("c")).documents).toMatchObject([
      { status: "outdated", version: 1, error: expect.stringContaining("503") },
    ]);
    const old = [{ text: "It listens on port 80." }];
    expect(await site.store.search("c", { query: "port" })).toMatchObject({
      hits: old,
      mode: "lexical",
      notice: expect.stringContaining("503"),
    });
    site.embeddings.status = 200;
    expect(await site.store.search("c", { query: "port" })).toMatchObject({ hits: old, mode: "hybrid" });
    expect(await put(443)).toMatchObject({ updated: 1 });
    expect((await site.store.listDocuments("c")).documents).toMatchObject([{ status: "indexed", version: 2 }]);
  });

  it("sees what another process deletes and adds", async () => {
    await using site = await setUp();
    const other = await site.another();
    await site.store.change("c", { documents: [book, author] });
    expect(found(await site.store.search("c", { query: "Salt Roads" }))).toEqual(["book", "author"]);
    await other.change("c", { delete: ["book"], documents: fillers(1) });
    expect(found(await site.store.search("c", { query: "Salt Roads" })).toSorted()).toEqual(["author", "filler-0"]);
  });

  it("refuses another model by name and dimension, erases nothing, and re-indexes beside the old index", async () => {
    await using site = await setUp();
    await site.store.change("c", { documents: [book, ...fillers(600)] });
    await using wide = await startEmbeddings((text) => wordVector(text, 1536));
    const env = { ...wide.env, RUNASSAY_EMBEDDING_MODEL: "wide" };
    const restarted = await site.another(env);
    const refusal = { code: "CONFLICT", message: expect.stringMatching(/words \(384 dim.*wide \(1536 dim.*reindex c/) };
    await expect(restarted.search("c", { query: "novel" })).rejects.toMatchObject(refusal);
    await expect(restarted.change("c", { documents: [author] })).rejects.toMatchObject(refusal);
    const sameSize = await site.another({ RUNASSAY_EMBEDDING_MODEL: "twin" });
    await expect(sameSize.search("c", { query: "novel" })).rejects.toMatchObject({ code: "CONFLICT" });

    expect(await restarted.reindex("c")).toEqual({ done: 256, total: 601, finished: false });
    await site.store.change("c", { delete: ["filler-0"], documents: [author] });
    expect(found(await site.store.search("c", { query: "novel", limit: 1 }))).toEqual(["book"]);
    const resumed = await site.another(env);
    expect([await resumed.reindex("c"), await resumed.reindex("c")]).toMatchObject([{ done: 511 }, { finished: true }]);
    expect(await resumed.listCollections()).toMatchObject([{ model: "openai:wide", dimension: 1536, passages: 601 }]);
    expect(await resumed.search("c", { query: "Trieste", limit: 1 })).toMatchObject({
      mode: "hybrid",
      hits: [{ documentId: "author" }],
    });
    expect((await sql<any>`select count(*) as n from vectors`.execute(resumed.database.kysely)).rows[0].n).toBe(601);
  });

  it("finds Chinese words, accents and dates lexically, and takes nothing for syntax", async () => {
    await using site = await setUp(lexical);
    const texts = {
      zh: "机器人使用导航算法",
      ja: "ロボットは倉庫で働く",
      fr: "Un café à Zürich",
      date: "Due on 2031-07-09.",
      odd: `a "quoted" OR (x*) -y; drop table --`,
    };
    await site.store.change("c", { documents: Object.entries(texts).map(([id, text]) => ({ id, text })) });
    const queries = { 导航: "zh", 倉庫: "ja", "CAFE zurich": "fr", "2031-07-09": "date", '"quoted OR (*\0\\': "odd" };
    for (const [query, id] of Object.entries(queries))
      expect(found(await site.store.search("c", { query })), query).toEqual([id]);
  });

  it("filters by a value as it is typed, whatever its spaces and the form of its accents", async () => {
    await using site = await setUp(lexical);
    const metadata = { town: " La\u00A0Vale\u0300te" };
    await site.store.change("c", {
      documents: [
        { ...book, metadata },
        { ...author, metadata: { town: "La Valete" } },
      ],
    });
    for (const town of ["La Valète", metadata.town])
      expect(found(await site.store.search("c", { query: "Marchetti", filter: { town } }))).toEqual(["book"]);
  });

  it("gives ten results from a filter that leaves 100 of 10,000 passages", async () => {
    await using site = await setUp();
    site.embeddings.embed = (text) => wordVector(text, 64);
    for (let from = 0; from < 10_000; from += 1000) {
      await site.store.change("c", {
        documents: fillers(1000, from).map((filler, at) => ({ ...filler, metadata: { shelf: at % 100 } })),
      });
    }
    for (const query of ["pallets 9999", "unheard"]) {
      expect(found(await site.store.search("c", { query, limit: 10, filter: { Shelf: 7 } }))).toEqual(
        Array(10).fill(expect.stringMatching(/[-0]7$/)),
      );
    }
    await site.store.change("c", { delete: ["filler-1", "filler-9998"] });
    expect(found(await site.store.search("c", { query: "9999", limit: 1 }))).toEqual(["filler-9999"]);
  });

  it("indexes a PDF with U+0000 in it, and lists one without text as failed", async () => {
    await using site = await setUp();
    await site.store.uploadFile("c", "nul.pdf", new Blob([pdfOf(["Cover", "The torque is 40\\000 Nm"], "Hand\0book")]));
    await site.store.change("c", { documents: [{ id: "raw", title: "a\0b\ud800", text: "zero\0byte" }] });
    const { hits } = await site.store.search("c", { query: "torque", limit: 1 });
    expect(hits).toMatchObject([
      { title: "Handbook", location: { page: 2 }, text: expect.stringMatching(/^The torque is 40 +Nm$/) },
    ]);
    const error = expect.stringContaining("no text");
    expect(await site.store.uploadFile("c", "scan.pdf", new Blob([pdfOf([""])]))).toMatchObject({
      added: 0,
      failed: [{ id: "scan.pdf", error }],
    });
    const page = await site.store.listDocuments("c", { limit: 2 });
    expect(page.documents.map(({ status }) => status)).toEqual(["indexed", "indexed"]);
    expect((await site.store.listDocuments("c", { cursor: page.nextCursor })).documents).toMatchObject([
      { id: "scan.pdf", status: "failed", error },
    ]);
  });

  it("scores after any history of changes as a fresh index does, and leaves nothing behind", async () => {
    await using site = await setUp(lexical);
    const text = fc
      .array(fc.constantFrom("red", "green", "blue", "bolt", "nut"), { minLength: 1, maxLength: 6 })
      .map((words) => words.join(" "));
    const history = fc.array(fc.tuple(fc.constantFrom("a", "b", "c", "d"), fc.option(text)), { maxLength: 10 });
    let count = 0;
    await fc.assert(
      fc.asyncProperty(history, async (changes) => {
        const [worn, fresh, last] = [`worn-${count}`, `fresh-${count++}`, new Map([["kept", "red nut"]])];
        await site.store.change(worn, { documents: [{ id: "kept", text: "red nut" }] });
        for (const [id, words] of changes) {
          await site.store.change(worn, words ? { documents: [{ id, text: words }] } : { delete: [id] });
          if (words) last.set(id, words);
          else last.delete(id);
        }
        await site.store.change(fresh, { documents: [...last].map(([id, words]) => ({ id, text: words })) });
        const scores = async (collection: string) =>
          Object.fromEntries(
            (await site.store.search(collection, { query: "red bolt" })).hits.map((hit) => [hit.documentId, hit.score]),
          );
        expect(await scores(worn)).toEqual(await scores(fresh));
        await site.store.change(worn, { delete: [...last.keys()] });
        await site.store.deleteCollection(fresh);
      }),
      { seed: 5, numRuns: 10 },
    );
    for (const table of ["lists", "passages", "documents"]) {
      expect((await sql`select * from ${sql.table(table)}`.execute(site.store.database.kysely)).rows).toEqual([]);
    }
  });

  it("follows a title among hundreds that start alike, and past hundreds that are the same", async () => {
    await using site = await setUp(lexical);
    const titled = (title: (at: number) => string, from: number) =>
      fillers(1000, from).map((filler, at) => ({ ...filler, title: title(at) }));
    for (const from of [0, 1000]) await site.store.change("c", { documents: titled(() => "Index", from) });
    await site.store.change("c", { documents: titled((at) => `minutes of the board ${at}`, 2000) });
    const documents = [
      { id: "memo", text: "The merger is in the index, and in the minutes of the zoning panel." },
      { id: "panel", title: "minutes of the zoning panel", text: "Agreed." },
    ];
    await site.store.change("c", { documents });
    expect(found(await site.store.search("c", { query: "merger", limit: 2 }))).toEqual(["memo", "panel"]);
  });

  it("keeps each passage's place when a document comes again, and moves it with its rows", async () => {
    await using site = await setUp(lexical);
    const table = `| Part | mm |\n| --- | --- |\n${"| Seal | 4 |\n".repeat(200)}| Gasket | 9 |`;
    const put = (row: number) =>
      site.store.change("c", {
        documents: [
          { id: "record", text: table, sections: [{ start: 0, location: { row } }] },
          {
            id: "sheet",
            text: "Pumps. Valves.",
            sections: [0, 7].map((start, at) => ({ start, location: { heading: `H${at}`, row: row + at } })),
          },
        ],
      });
    const placeOf = async (query: string) => (await site.store.search("c", { query })).hits[0]!.location;
    for (const row of [1, 1, 5]) {
      await put(row);
      expect(await placeOf("valves")).toEqual({ heading: "H1", row: row + 1 });
      expect(await placeOf("gasket")).toEqual({ row, tableHeader: "| Part | mm |" });
    }
  });

  it("gives a collection that is made again none of the vectors of a re-indexing that was under way", async () => {
    await using site = await setUp();
    await site.store.change("c", { documents: [book] });
    await using next = await startEmbeddings(async (text) => {
      if (text.includes("novel")) {
        await site.store.deleteCollection("c");
        await site.store.change("c", { documents: [author] });
      }
      return wordVector(text, 64);
    });
    const other = await site.another({ ...next.env, RUNASSAY_EMBEDDING_MODEL: "next" });
    await expect(other.reindex("c")).rejects.toMatchObject({ code: "CONFLICT" });
    expect(await other.listCollections()).toMatchObject([{ model: "openai:words", documents: 1 }]);
  });

  it("searches one moment's state while another process writes, and holds that process up in nothing", async () => {
    await using site = await setUp(lexical);
    const other = await site.another();
    await site.store.change("c", { documents: [...fillers(20), { ...book, metadata: { shelf: "open" } }] });
    const hits = await reading(await openStore(site.store.database), c, async (store, collection) => {
      const wanted = { vector: undefined, filter: { shelf: "open" } };
      const reader = await openReader({ store, signs: new SignsCache() }, collection, wanted);
      await other.change("c", { documents: [author, { ...book, text: `Closed. ${book.text}` }] });
      return rank(reader, "Salt Roads", 5);
    });
    expect(hits).toMatchObject([{ documentId: "book", version: 1, text: book.text }]);
  });

  it("opens the tables of the first release", async () => {
    await using site = await setUp(lexical);
    await site.store.change("c", { documents: [book, author, ...fillers(20)], failures: [{ id: "x", error: "Bad." }] });
    const longName = Array.from({ length: 1000 }, (_, at) =>
      String.fromCodePoint(0x4e00 + ((at * 7919) % 20_000)),
    ).join("");
    for (const statement of [
      sql`drop index documents_by_name`,
      sql`create index documents_by_name on documents (collection, name_head)`,
      sql`alter table collections drop column documents`,
      sql`update documents set name = ${longName}, name_head = 'long' where id = 'filler-0'`,
      sql`update schema_versions set version = 1`,
    ]) {
      await statement.execute(site.store.database.kysely);
    }
    const upgraded = await site.another();
    expect(await upgraded.listCollections()).toMatchObject([{ documents: 22 }]);
    expect(found(await upgraded.search("c", { query: "Salt Roads" }))).toEqual(["book", "author"]);
  });

  it("takes writes that race, one after the other", async () => {
    await using site = await setUp();
    // SQLite's driver waits for a lock by blocking, so two of its stores cannot race in one process.
    const stores = [site.store, name.startsWith("Postgres") ? await site.another() : site.store];
    await Promise.all(
      Array.from({ length: 6 }, (_, at) =>
        stores[at % 2]!.change("c", { documents: [{ id: "same", text: `take ${at}` }, ...fillers(1, at)] }),
      ),
    );
    expect(await site.store.listCollections()).toMatchObject([{ documents: 7, passages: 7 }]);
    expect(await site.store.getDocument("c", "same")).toMatchObject({ version: 6 });
  });
});
