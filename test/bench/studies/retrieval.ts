// Retrieval quality on four public sets, through the REST search, on both stores: --data DIR [--cache DIR].
// The default model embeds each text once. Its vectors are kept in the cache, and served to every store from there.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { hash } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { createClient } from "@runassay/edge/client";
import type { Steps } from "@runassay/vectorstore/search/rank";
import { openEmbedder } from "@runassay/vectorstore/settings";
import { runassay } from "../../support/cli.ts";
import { columns } from "../../support/columns.ts";
import { openEdge } from "../../support/edge.ts";
import { startEmbeddings } from "../../support/embeddings.ts";
import { openLocal } from "../../support/local.ts";
import { openStoreOn } from "../../support/vectorstore.ts";
import { atLeast, atMost, table, type Row } from "../lib/report.ts";

const { data, cache } = parseArgs({
  options: { data: { type: "string" }, cache: { type: "string", default: join(tmpdir(), "runassay-bench") } },
}).values;
if (!data) {
  console.log("Not run: it needs DATA=DIR, with musique, 2wiki, hotpotqa and scifact in it.");
  process.exit();
}

/** SciFact's nDCG@10 is given from 0 to 100, as recall is. */
const targets = { musique: 70, "2wiki": 95, hotpotqa: 95, scifact: 73 };
const sets = Object.keys(targets);
const additions: [string, Partial<Steps>][] = [
  ["BM25", {}],
  ["+ vectors", { fusion: "scores" }],
  ["+ titles in the query", { titlesInQuery: true }],
  ["+ title links", { titleLinks: true }],
  ["+ name links", { nameLinks: true }],
  ["+ spread (the default)", { spread: true }],
  ["The default, fused by rank", { fusion: "ranks" }],
];

await using model = openEmbedder({ ...process.env, RUNASSAY_EMBEDDINGS: "local" }, console.error)!;
mkdirSync(cache, { recursive: true });
const [file, entryBytes] = [join(cache, `${model.model.replace(/\W/g, "-")}.vectors`), 32 + 4 * 384];
const stored = existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
const vectors = new Map<string, Float32Array>();
for (let at = 0; at + entryBytes <= stored.length; at += entryBytes) {
  vectors.set(
    stored.toString("hex", at, at + 32),
    new Float32Array(new Uint8Array(stored.subarray(at + 32, at + entryBytes)).buffer),
  );
}
await using embeddings = await startEmbeddings(
  async (text) => {
    const key = hash("sha256", text);
    if (!vectors.has(key)) {
      const [vector] = await model.embed([text], "passage");
      vectors.set(key, vector!);
      appendFileSync(file, Buffer.concat([Buffer.from(key, "hex"), Buffer.from(vector!.slice().buffer)]));
    }
    return vectors.get(key)!;
  },
  { record: false },
);

const gain = (rank: number) => (rank < 0 ? 0 : 1 / Math.log2(rank + 2));
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** The mean recall@5, or for SciFact nDCG@10. A document's second passage takes a place, and earns nothing. */
async function marks(client: ReturnType<typeof createClient>, set: string) {
  const all: number[] = [];
  for (const line of readFileSync(join(data!, set, "questions.jsonl"), "utf8")
    .trim()
    .split("\n")) {
    const { question: query, supporting } = JSON.parse(line);
    const { hits, mode } = await client.knowledge.search(set, { query, limit: set === "scifact" ? 10 : 5 });
    if (mode !== "hybrid") throw new Error(`The search was ${mode}.`);
    const ranks = [...new Set(supporting)].map((id) => hits.findIndex(({ documentId }) => documentId === id));
    const best = sum(ranks.slice(0, 10).map((_, rank) => gain(rank)));
    all.push(set === "scifact" ? sum(ranks.map(gain)) / best : ranks.filter((rank) => rank >= 0).length / ranks.length);
  }
  return (100 * sum(all)) / all.length;
}

const defaults: Record<string, number>[] = [];
await using local = await openLocal();
for (const { name, open } of columns) {
  await using column = await open();
  const steps: Steps = { fusion: "none", titlesInQuery: false, titleLinks: false, nameLinks: false, spread: false };
  await using store = await openStoreOn(column, await column.newRecord(), { env: embeddings.env, steps });
  await using edge = await openEdge({ ...local, backend: { ...local.backend, knowledge: store.knowledge } });
  const key = await edge.key("default");
  for (const set of sets) {
    const env = { RUNASSAY_URL: edge.url, RUNASSAY_API_KEY: key };
    const { status, stderr } = await runassay(["ingest", "--collection", set, join(data, set, "corpus.jsonl")], {
      env,
    });
    if (status !== 0) throw new Error(stderr);
  }
  const rows: Row[] = [];
  for (const [label, addition] of additions) {
    Object.assign(steps, addition);
    const row: Record<string, number> = {};
    for (const set of sets) row[set] = await marks(createClient({ url: edge.url, key }), set);
    rows.push({ Steps: label, ...row });
    if (addition.spread) defaults.push(row);
  }
  table(`Retrieval on ${name}`, rows);
}
const onEachStore = (set: string) => defaults.map((row) => row[set]!);
table("Its targets", [
  ...Object.entries(targets).map(([set, bound]) =>
    atLeast(`${set}, on the worse store`, Math.min(...onEachStore(set)), bound),
  ),
  atMost(
    "The stores' widest difference",
    Math.max(...sets.map(onEachStore).map((both) => Math.max(...both) - Math.min(...both))),
    1,
    "points",
  ),
]);
