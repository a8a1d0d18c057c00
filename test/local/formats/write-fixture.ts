// Stores what this commit writes, for later releases to open: node test/local/formats/write-fixture.ts NAME
import { execFileSync } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { callerSettings } from "@runassay/core";
import { tenantApi } from "@runassay/edge";
import { createClient } from "@runassay/edge/client";
import { createReporter } from "@runassay/operator/kube/status";
import { RunControls } from "@runassay/operator/resources/run";
import { sight } from "@runassay/operator/runs/admission";
import { statusOf } from "@runassay/operator/runs/status";
import { parse, stringify } from "yaml";
import { acmeFolder, acmeQuestions } from "../../support/acme.ts";
import { log } from "../../support/columns.ts";
import { openEdge } from "../../support/edge.ts";
import { repository, tempFolder, writeFiles } from "../../support/folders.ts";
import { startPostgres } from "../../support/servers.ts";
import { callerKey, formatsFolder, openStore, sqliteFiles, startModels } from "./stores.ts";

const folder = join(formatsFolder, process.argv[2] ?? "");
if (existsSync(folder)) throw new Error(`Name a new folder of ${formatsFolder}. A stored fixture never changes.`);

const example = (kind: string) => parse(readFileSync(join(repository, `deploy/examples/${kind}.yaml`), "utf8"));
const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
const secrets = {
  "secrets/signing-key.pem": `Fixture only. This key is public, and must sign nothing else.\n${pem}`,
  "secrets/credential-key": "fixture-only-credential-key",
};

/** The Run resource, as the operator leaves it. */
async function admit({ backend: { runs }, oversight }: any) {
  const { spec, metadata, ...manifest } = example("verify");
  const server = { namespace: "runassay", uid: randomUUID(), generation: 1, creationTimestamp: new Date().toJSON() };
  const resource = { ...manifest, metadata: { ...metadata, ...server }, spec: { ...spec, ...RunControls.parse({}) } };
  const kube: any = { replace: async (_path: string, { status }: any) => Object.assign(resource, { status }) };
  const tenancy = { tenants: new Map([["runassay", "default"]]), home: "runassay" };
  const signal = new AbortController().signal;
  const { run } = await sight(resource, { ...tenancy, runs, oversight, kube, signal, waitSeconds: 300 });
  const { fields, claims } = statusOf(run, {}, { lossOf: () => undefined });
  await createReporter(kube, "Run", log).status(resource, fields, claims);
  writeFiles(folder, { "run.yaml": stringify(resource) });
}

/** Does some of everything, and gives what a caller then reads. */
async function work(store: Awaited<ReturnType<typeof openStore>>) {
  store.resume();
  await using edge = await openEdge(store);
  const key = await edge.key("default");
  const { email } = await edge.member("default", "admin");
  const client = createClient({ url: edge.url, key });
  for (const name of ["customers.md", "competitors.md", "funding.md"]) {
    await client.knowledge.uploadFile("acme", name, new Blob([readFileSync(join(acmeFolder, name))]));
  }
  const ask = { ask: { collection: "acme", question: acmeQuestions[1] } };
  const specs = [ask, ...["task", "atlas", "yamada"].map((kind) => example(kind).spec)];
  if (store.oversight) await admit(store);
  else specs.push(example("verify").spec);
  for (const spec of specs) await client.submit(spec, { waitSeconds: 300 });

  const finished = [];
  for (const { id } of (await client.listRuns({})).runs) {
    const evidence = await client.getEvidence(id);
    if (evidence.run.phase !== "Succeeded") throw new Error(JSON.stringify(evidence.run));
    finished.push({ ...evidence, events: await client.listEvents(id) });
  }
  const query = "Who is the largest customer?";
  const document = await client.knowledge.getDocument("acme", "customers.md");
  const [{ documentId, text }] = (await client.knowledge.search("acme", { query })).hits as [any];
  const found = { query, hit: { documentId, text } };
  return { key, email, finished, document, found, receiptKeys: await client.listReceiptKeys() };
}

async function fill(place: Parameters<typeof openStore>[0]) {
  const working = await openStore(place);
  const seen = await work(working).finally(working[Symbol.asyncDispose]);
  await using idle = await openStore(place, { working: false });
  const credentials = { [callerSettings.provider.variable]: "openai", [callerSettings.key.variable]: callerKey };
  const queued = await tenantApi(idle.backend, "default").submit(example("task").spec, { credentials });
  return { ...seen, queued };
}

await using models = await startModels();
await using postgres = await startPostgres();
using home = tempFolder(secrets);
const postgresUrl = await postgres.newDatabase();
const local = await fill({ home: home.path, env: models.env });
const cluster = await fill({ home: home.path, env: models.env, postgresUrl });

const json = (value: unknown) => `${JSON.stringify(value, null, 1)}\n`;
const dump = (program: string, ...args: string[]) => execFileSync(program, args, { encoding: "utf8" });
const pgDump = join(repository, ".tools/postgres/bin/pg_dump");
const sqliteDumps = sqliteFiles.map((name) => [`${name}.sql`, dump("sqlite3", join(home.path, `${name}.db`), ".dump")]);
writeFiles(folder, {
  ...secrets,
  ...Object.fromEntries(sqliteDumps),
  // Lines that start with a backslash are psql's own.
  "postgres.sql": dump(pgDump, "--inserts", "--no-owner", postgresUrl).replaceAll(/^\\(un)?restrict .*\n/gm, ""),
  "sqlite.json": json(local),
  "postgres.json": json(cluster),
  "receipt.json": json(local.finished.find(({ run }) => run.kind === "verify")!.receipt),
  "receipt-key.pem": local.receiptKeys[0]!.publicKey,
});
