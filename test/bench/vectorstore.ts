// Ingestion and search at 10,000 and 100,000 synthetic passages, on both stores. The vectors are synthetic too.
// The store is a process of its own, `runassay serve` or the cluster's service, and `runassay ingest` feeds it.
// STORE=SQLite or Postgres, and PASSAGES=10000,100000, choose a part.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@runassay/edge/client";
import { openPostgres } from "@runassay/mesh/db/postgres";
import { openSqlite } from "@runassay/mesh/db/sqlite";
import { KnowledgeDefinition } from "@runassay/mesh/generated/runassay/v1/knowledge";
import { connect } from "@runassay/mesh/rpc/client";
import { openStore } from "@runassay/vectorstore/index/tables";
import { SignsCache } from "@runassay/vectorstore/index/vectors";
import { search } from "@runassay/vectorstore/search/search";
import { sql } from "kysely";
import { getLoadablePath } from "sqlite-vec";
import { meshAuthority } from "../support/certificates.ts";
import { createKey, startCli, startServer } from "../support/cli.ts";
import { log } from "../support/columns.ts";
import { openEdge } from "../support/edge.ts";
import { startEmbeddings, wordVector } from "../support/embeddings.ts";
import { tempFolder } from "../support/folders.ts";
import { openLocal } from "../support/local.ts";
import { freePort } from "../support/processes.ts";
import { startPostgres } from "../support/servers.ts";
import { cpuMs, medianMs, peakMb, timed } from "./lib/measure.ts";
import { atMost, table, type Row } from "./lib/report.ts";

let seed = 1;
const random = () => (seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
const syllables = "ba do fu gi ka lo mu ni po ru ta vo xu zi bro cla dru fli gro pla".split(" ");
const spelled = (number: number) =>
  Array.from(number.toString(20), (digit) => syllables[Number.parseInt(digit, 20)]).join("");
/** By Zipf's law over 200,000 words. The commonest is in a quarter of the passages, as in English without its stop words. */
const word = () => spelled(Math.floor(25 * 8000 ** random()));
const capital = (text: string) => text[0]!.toUpperCase() + text.slice(1);
const titleOf = (number: number) =>
  `${capital(spelled(500 + (number % 3000)))} ${capital(spelled(4000 + Math.floor(number / 7)))}`;

/** Writes passages of 70 words that each name three others, and gives queries of a title and eight words. */
function writeCorpus(folder: string, count: number) {
  const queries: string[] = [];
  for (let from = 0; from < count; from += 1000) {
    const lines = Array.from({ length: 1000 }, (_, offset) => {
      const number = from + offset;
      const words = Array.from({ length: 64 }, word);
      if (number % (count / 200) === 0)
        queries.push(`${titleOf(number)} ${words.slice(0, 4).join(" ")} ${Array.from({ length: 4 }, word).join(" ")}`);
      for (const at of [10, 30, 50]) words.splice(at, 0, titleOf(Math.floor(random() * count)));
      return `${JSON.stringify({ id: `d${number}`, title: titleOf(number), text: `${words.join(" ")}.`, shelf: number % (count / 100) })}\n`;
    });
    appendFileSync(join(folder, `${Math.floor(from / 10_000)}.jsonl`), lines.join(""));
  }
  return queries;
}

await using embeddings = await startEmbeddings(undefined, { record: false });

async function onSqlite(resources: AsyncDisposableStack) {
  const home = resources.use(tempFolder()).path;
  const key = await createKey(home);
  const { url, child } = resources.use(await startServer({ home, env: embeddings.env }));
  return { url, key, pid: child.pid!, database: () => openSqlite(join(home, "knowledge.db"), getLoadablePath()) };
}

async function onPostgres(resources: AsyncDisposableStack) {
  const databaseUrl = await resources.use(await startPostgres(["fsync=on"])).newDatabase();
  const [authority, port] = [resources.use(meshAuthority()), await freePort()];
  const env = {
    ...embeddings.env,
    RUNASSAY_DATABASE_URL: databaseUrl,
    RUNASSAY_TLS_DIR: authority.tlsFolder("vectorstore"),
    RUNASSAY_SECRETS_DIR: resources.use(tempFolder({ "grant-key": "unused" })).path,
    RUNASSAY_LISTEN_HOST: "127.0.0.1",
    RUNASSAY_MESH_PORT: String(port),
    RUNASSAY_ENGINE_PORT: "0",
    RUNASSAY_HEALTH_PORT: "0",
  };
  const service = resources.use(startCli(["service", "vectorstore"], { env }));
  await service.printed(/"started"/);
  const channel = resources.use(
    connect({ service: "vectorstore", address: `127.0.0.1:${port}`, tlsFolder: authority.tlsFolder("edge") }),
  );
  const local = resources.use(await openLocal());
  const edge = resources.use(
    await openEdge({ ...local, backend: { ...local.backend, knowledge: channel.client(KnowledgeDefinition) } }),
  );
  return {
    url: edge.url,
    key: await edge.key("default"),
    pid: service.child.pid!,
    database: () => openPostgres(databaseUrl, log),
  };
}

async function ingest({ url, key }: { url: string; key: string }, folder: string) {
  const before = embeddings.texts;
  const { child, ended } = startCli(["ingest", folder], { env: { RUNASSAY_URL: url, RUNASSAY_API_KEY: key } });
  let megabytes = 0;
  using _watch = setInterval(
    () => child.exitCode === null && (megabytes = Math.max(megabytes, peakMb(child.pid!))),
    100,
  );
  const { value, wall } = await timed(() => ended);
  if (value.status !== 0) throw new Error(value.stderr);
  return { seconds: wall / 1000, megabytes, embedded: embeddings.texts - before };
}

async function measure(open: typeof onPostgres | typeof onSqlite, count: number) {
  await using resources = new AsyncDisposableStack();
  const folder = resources.use(tempFolder()).path;
  const queries = writeCorpus(folder, count);
  const vectors = new Map(queries.map((query) => [query, wordVector(query)]));
  const site = await open(resources);
  const first = await ingest(site, folder);
  const storeMb = peakMb(site.pid);

  const embedder = {
    model: "openai:words",
    embed: async ([query]: string[]) => [vectors.get(query!)!],
    [Symbol.asyncDispose]: async () => {},
  };
  const store = await openStore(resources.use(await site.database()));
  const context = { store, embedder, chunking: { tokens: 0, overlap: 0 }, signs: new SignsCache() };
  const direct = (query: string, filter?: { shelf: number }) =>
    search(context, { tenant: "default", collection: "default" }, { query, limit: 10, filter });
  const { knowledge } = createClient(site);
  let short = 0;
  const searchMs = (ask: (query: string, at: number) => Promise<{ hits: unknown[] }>) =>
    medianMs(queries.length, async (at) => (short += Number((await ask(queries[at]!, at)).hits.length !== 10)));
  const databaseCpuMs = async () =>
    store.dialect === "postgres"
      ? cpuMs((await sql<any>`select pg_backend_pid() as pid`.execute(store.db)).rows[0].pid)
      : 0;
  const before = await databaseCpuMs();
  const { value: plainMs, cpu } = await timed(() => searchMs((query) => direct(query)));
  const plainCpuMs = (cpu + (await databaseCpuMs()) - before) / queries.length;
  const filteredMs = await searchMs((query, at) => direct(query, { shelf: at % (count / 100) }));
  const restMs = await searchMs((query) => knowledge.search("default", { query, limit: 10 }));
  return { count, first, storeMb, plainMs, plainCpuMs, filteredMs, restMs, short, again: await ingest(site, folder) };
}

const [figures, targets] = [[] as Row[], [] as Row[]];
for (const [name, open] of Object.entries({ SQLite: onSqlite, Postgres: onPostgres })) {
  if (process.env.STORE && process.env.STORE !== name) continue;
  const all = [];
  for (const count of (process.env.PASSAGES ?? "10000,100000").split(",")) all.push(await measure(open, Number(count)));
  figures.push(
    ...all.map((one) => ({
      Store: name,
      Passages: one.count,
      "Ingestion, s": one.first.seconds,
      "Again, s": one.again.seconds,
      "Store, MB": one.storeMb,
      "Command, MB": one.first.megabytes,
      "Search, ms": one.plainMs,
      "Its mean CPU, ms": one.plainCpuMs,
      "Filtered, ms": one.filteredMs,
      "Over REST, ms": one.restMs,
    })),
  );
  const [small, large] = [all[0]!, all.at(-1)!];
  const growth = (of: (one: typeof small) => number) => of(large) / of(small);
  targets.push(
    atMost(`${name}: median search`, large.plainMs, 25, "ms"),
    atMost(`${name}: searches with fewer than ten hits`, small.short + large.short, 0),
    atMost(`${name}: texts embedded for an unchanged folder`, small.again.embedded + large.again.embedded, 0),
    atMost(
      `${name}: growth of the time for each passage`,
      growth((one) => one.first.seconds / one.count),
      1.25,
      "times",
    ),
    atMost(
      `${name}: growth of the store's memory`,
      growth((one) => one.storeMb),
      1.2,
      "times",
    ),
    atMost(
      `${name}: growth of the command's memory`,
      growth((one) => one.first.megabytes),
      1.2,
      "times",
    ),
  );
}
table("The vector store", figures);
table("Its targets, from the smallest size to the largest", targets);
