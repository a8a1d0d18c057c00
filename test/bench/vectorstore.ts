// Ingestion and search at 10,000 and 100,000 synthetic passages, on both stores. The vectors are synthetic too.
// The store is a process of its own, `runassay serve` or the cluster's service, and `runassay ingest` feeds it.
// STORE=SQLite or Postgres, and PASSAGES=10000,100000, choose a part.
import { appendFileSync, readFileSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { createClient } from "@runassay/edge/client";
import { openPostgres } from "@runassay/mesh/db/postgres";
import { openSqlite } from "@runassay/mesh/db/sqlite";
import { KnowledgeDefinition } from "@runassay/mesh/generated/runassay/v1/knowledge";
import { connect } from "@runassay/mesh/rpc/client";
import { openStore } from "@runassay/vectorstore/index/tables";
import { SignsCache } from "@runassay/vectorstore/index/vectors";
import { search } from "@runassay/vectorstore/search/search";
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

const peakMb = (pid: number | undefined) =>
  Math.round(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024);

await using embeddings = await startEmbeddings(undefined, { record: false });

async function onSqlite(resources: AsyncDisposableStack) {
  const home = resources.use(tempFolder()).path;
  const key = await createKey(home);
  const { url, child } = resources.use(await startServer({ home, env: embeddings.env }));
  return { url, key, pid: child.pid, database: () => openSqlite(join(home, "knowledge.db"), getLoadablePath()) };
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
    pid: service.child.pid,
    database: () => openPostgres(databaseUrl, log),
  };
}

async function ingest({ url, key }: { url: string; key: string }, folder: string) {
  const [started, before] = [performance.now(), embeddings.texts];
  const command = startCli(["ingest", folder], { env: { RUNASSAY_URL: url, RUNASSAY_API_KEY: key } });
  let megabytes = 0;
  using _watch = setInterval(
    () => command.child.exitCode === null && (megabytes = Math.max(megabytes, peakMb(command.child.pid))),
    100,
  );
  const { status, stderr } = await command.ended;
  if (status !== 0) throw new Error(stderr);
  return {
    seconds: Number(((performance.now() - started) / 1000).toFixed(1)),
    megabytes,
    embedded: embeddings.texts - before,
  };
}

async function medianMs(queries: string[], ask: (query: string, at: number) => Promise<{ hits: unknown[] }>) {
  const times: number[] = [];
  for (const [at, query] of queries.entries()) {
    const started = performance.now();
    const { hits } = await ask(query, at);
    times.push(performance.now() - started);
    if (hits.length !== 10) throw new Error(`${hits.length} hits, not 10, for ${query}`);
  }
  return Number(times.toSorted((a, b) => a - b)[times.length >> 1]!.toFixed(1));
}

for (const [name, open] of Object.entries({ SQLite: onSqlite, Postgres: onPostgres })) {
  if (process.env.STORE && process.env.STORE !== name) continue;
  for (const count of (process.env.PASSAGES ?? "10000,100000").split(",").map(Number)) {
    await using resources = new AsyncDisposableStack();
    const folder = resources.use(tempFolder()).path;
    const queries = writeCorpus(folder, count);
    const site = await open(resources);
    const first = await ingest(site, folder);
    const storeMb = peakMb(site.pid);
    const again = await ingest(site, folder);

    const vectors = new Map(queries.map((query) => [query, wordVector(query)]));
    const embedder = {
      model: "openai:words",
      embed: async ([query]: string[]) => [vectors.get(query!)!],
      [Symbol.asyncDispose]: async () => {},
    };
    const context = {
      store: await openStore(resources.use(await site.database())),
      embedder,
      chunking: { tokens: 0, overlap: 0 },
      signs: new SignsCache(),
    };
    const direct = (query: string, filter?: { shelf: number }) =>
      search(context, { tenant: "default", collection: "default" }, { query, limit: 10, filter });
    const { knowledge } = createClient(site);
    console.log(`${name}, ${count} passages`, {
      "ingestion, s": first.seconds,
      "the store's peak memory, MB": storeMb,
      "the command's peak memory, MB": first.megabytes,
      "unchanged, s": again.seconds,
      "unchanged, texts embedded": again.embedded,
      "median search, ms": await medianMs(queries, (query) => direct(query)),
      "filtered to 100 passages, all with 10 hits, ms": await medianMs(queries, (query, at) =>
        direct(query, { shelf: at % (count / 100) }),
      ),
      "over REST, with the call to the embedding server, ms": await medianMs(queries, (query) =>
        knowledge.search("default", { query, limit: 10 }),
      ),
      "load average": Number(loadavg()[0]!.toFixed(1)),
    });
  }
}
