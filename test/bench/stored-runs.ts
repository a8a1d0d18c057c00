// Reading, listing and leasing with a million stored runs, against a thousand. The calls are made in process, so that no transport hides a difference.
import { generateKeyPairSync, randomBytes, randomInt } from "node:crypto";
import { join } from "node:path";
import { engines, workPool } from "@runassay/engines";
import { openEvidence } from "@runassay/evidence";
import { createLocalBus, type Database } from "@runassay/mesh";
import { openPostgres } from "@runassay/mesh/db/postgres";
import { openSqlite } from "@runassay/mesh/db/sqlite";
import { openOrchestrator } from "@runassay/orchestrator";
import { sql } from "kysely";
import { log } from "../support/columns.ts";
import { exampleNamed } from "../support/examples.ts";
import { tempFolder } from "../support/folders.ts";
import { startPostgres } from "../support/servers.ts";
import { median, timed } from "./lib/measure.ts";
import { atMost, shown, table } from "./lib/report.ts";

const [few, many] = [1000, Number(process.env.RUNS ?? 1_000_000)];
const rounds = 150;
const tenant = "acme";
const specJson = JSON.stringify(exampleNamed("yamada").spec);

/** Older than any run of today's, and in the order of their numbers. */
const firstNumber = 100_000_000;
const idOf = (index: number) => `r00000000000${firstNumber + index}`;

/** Copies a real run, with its spec and its events. Only the oldest twenty have failed, or are of another kind. */
async function copyRun({ kysely, dialect }: Database, id: string, count: number) {
  const numbers = sql`with recursive numbers (n) as (select 0 union all select n + 1 from numbers where n + 1 < ${sql.lit(count)})`;
  const newId = `'r00000000000' || (${firstNumber} + n)`;
  const own: Record<string, string> = {
    id: newId,
    run_id: newId,
    kind: "case when n < 20 then 'atlas' else kind end",
    phase: "case when n < 20 then 'Failed' else phase end",
  };
  for (const [name, key] of Object.entries({ runs: "id", run_inputs: "run_id", run_events: "run_id" })) {
    const original = sql`from ${sql.table(name)} where ${sql.ref(key)} = ${id}`;
    const columns = Object.keys((await sql<object>`select * ${original}`.execute(kysely)).rows[0]!);
    await sql`${numbers}, original as materialized (select * ${original})
      insert into ${sql.table(name)} select ${sql.raw(columns.map((column) => own[column] ?? column).join(", "))}
      from numbers cross join original`.execute(kysely);
  }
  if (dialect === "sqlite") return;
  await sql`vacuum analyze`.execute(kysely);
  // A minute's runs at full rate leave their earlier states behind, in the queue's index too, until the next vacuum.
  await sql`alter table runs set (autovacuum_enabled = off)`.execute(kysely);
  const recent = sql`id >= ${idOf(count - Math.min(count / 10, 12_000))} and id < ${idOf(count)}`;
  for (const state of ["queued", "leased", "frozen", "done"]) {
    await sql`update runs set state = ${state}, finished_at = ${state === "done" ? 1 : null} where ${recent}`.execute(
      kysely,
    );
  }
}

/** An orchestrator on a record of this many runs, and what is timed on it. */
async function openRecord(database: Database, count: number, resources: AsyncDisposableStack) {
  const [stop, grantKey] = [new AbortController(), randomBytes(32)];
  const signingKey = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  const evidence = await openEvidence({ database, signingKey, grantKey });
  const caps =
    database.dialect === "postgres" ? { defaults: { maxRunning: 1000, maxQueued: 5000 }, tenants: {} } : undefined;
  const common = {
    ...evidence,
    database,
    log,
    grantKey,
    caps,
    credentialKey: randomBytes(32),
    stopping: new AbortController().signal,
  };
  const { runs, leases } = resources.use(
    await openOrchestrator({ ...common, bus: createLocalBus(), timing: { leaseMs: 600_000 } }),
  );
  const station = { name: "first", engines, leases, blobs: evidence.blobs, log, env: {}, stopping: stop.signal };
  const working = workPool(station, { pool: "yamada", concurrency: 1, isPod: true });
  const { id } = JSON.parse((await runs.submit({ tenant, specJson, waitSeconds: 30 })).runJson);
  stop.abort();
  await working;
  await copyRun(database, id, count);

  async function page(filter: object) {
    if (JSON.parse((await runs.list({ tenant, ...filter })).pageJson).runs.length !== 20)
      throw new Error("a short page");
  }
  return {
    "Read one, at random": () => runs.get({ tenant, runId: idOf(randomInt(count)) }),
    "List the first page": () => page({}),
    "List a page at random": () => page({ cursor: idOf(randomInt(20, count)) }),
    "List a rare phase": () => page({ phase: "Failed" }),
    "List a rare kind": () => page({ kind: "atlas" }),
    "Submit one": () => runs.submit({ tenant, specJson }),
    "Lease the next": async () => (await leases.acquire({ worker: "second", pool: "yamada" })).leases[0]!.runId,
  } as Record<string, () => Promise<unknown>>;
}

async function compare(store: string, open: (name: string) => Promise<Database>) {
  await using resources = new AsyncDisposableStack();
  const records = [];
  for (const count of [few, many])
    records.push(await openRecord(resources.use(await open(`${count}`)), count, resources));
  const rows = [];
  for (const name of Object.keys(records[0]!)) {
    const times: number[][] = [[], []];
    for (let round = 0; round < 2 * rounds; round++)
      times[round % 2]!.push((await timed(records[round % 2]![name]!)).wall);
    const [atFew, atMany] = times.map(median) as [number, number];
    const { Figure, ...verdict } = atMost(name, atMany / atFew, 2, "times");
    rows.push({
      Figure,
      [`At ${shown(few)}`]: shown(atFew, "ms"),
      [`At ${shown(many)}`]: shown(atMany, "ms"),
      ...verdict,
    });
  }
  table(`Stored runs on ${store}`, rows);
}

const wanted = (store: string) => (process.env.STORE ?? store) === store;
if (wanted("Postgres")) {
  await using postgres = await startPostgres(["full_page_writes=off", "wal_level=minimal", "max_wal_senders=0"]);
  // Filling the record takes longer than a service would wait for one statement.
  await compare("Postgres", async () => openPostgres(await postgres.newDatabase(), log, 600_000));
}
if (wanted("SQLite")) {
  using folder = tempFolder();
  await compare("SQLite", (name) => openSqlite(join(folder.path, `${name}.db`)));
}
