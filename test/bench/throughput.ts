// Small runs by REST, from submission to signed receipt, on real Postgres and NATS: their rate, and what each costs.
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "pg";
import { startDeployment } from "../support/deployment.ts";
import { exampleNamed } from "../support/examples.ts";
import { processTree } from "../support/processes.ts";
import { cpuMs, medianMs, timed } from "./lib/measure.ts";
import { atLeast, atMost, table } from "./lib/report.ts";

const trefoil = JSON.stringify(exampleNamed("yamada").spec);
const callers = 64;
const runs = Number(process.env.RUNS ?? 3000);
const replicaCounts = (process.env.REPLICAS ?? "1,2,3").split(",").map(Number);

type Deployment = Awaited<ReturnType<typeof startDeployment>>;

/** Submits a trefoil, waits for it, and fetches its receipt, taking the edges in turn. */
function caller({ urls, key }: Deployment) {
  const options = { agent: new Agent({ keepAlive: true }), headers: { authorization: `Bearer ${key}` } };
  let turn = 0;
  const call = (path: string, body?: string) =>
    new Promise<any>((resolve, reject) => {
      const method = body ? "POST" : "GET";
      const sent = request(urls[turn++ % urls.length] + path, { ...options, method }, (reply) => resolve(json(reply)));
      sent.on("error", reject).end(body);
    });
  return async () => {
    const run = await call("/v1/runs?wait=30", trefoil);
    const { payload = "" } = await call(`/v1/runs/${run.id}/receipt`);
    if (run.items?.[0]?.result?.crossings !== 3 || !atob(payload).includes(run.id))
      throw new Error(JSON.stringify(run));
  };
}

/** All that the deployment has spent so far, by the row of the table. */
async function spent({ databaseUrl, processes }: Deployment) {
  const totals: Record<string, number> = {};
  const add = (name: string, value: number) => (totals[name] = (totals[name] ?? 0) + value);
  for (const { name, pid, metricsUrl } of processes) {
    const text = metricsUrl ? await (await fetch(metricsUrl)).text() : "";
    for (const [, calls] of text.matchAll(/^runassay_rpc_calls_total\S* (\d+)/gm)) add("gRPC calls", Number(calls));
    for (const each of processTree(pid)) {
      add("CPU ms, all", cpuMs(each, true));
      add(`CPU ms, ${name}`, cpuMs(each, true));
    }
  }
  add("CPU ms, all", cpuMs(process.pid));
  add("CPU ms, the callers", cpuMs(process.pid));
  // A connection reports its counts as it closes, so the services' are made to.
  const database = new Client(databaseUrl);
  await database.connect();
  await database.query(`select pg_terminate_backend(pid, 1000) from pg_stat_activity
    where datname = current_database() and state = 'idle'`);
  const { rows } = await database.query(`select xact_commit + xact_rollback as ended, txid_current() as writing
    from pg_stat_database where datname = current_database()`);
  await database.end();
  await sleep(200);
  return { "Postgres transactions": Number(rows[0].ended), "… that write": Number(rows[0].writing), ...totals };
}

async function measure(replicas: number) {
  await using deployment = await startDeployment({ replicas });
  const one = caller(deployment);
  async function load() {
    let left = runs;
    const keepCalling = async () => {
      while (left-- > 0) await one();
    };
    return (1000 * runs) / (await timed(() => Promise.all(Array.from({ length: callers }, keepCalling)))).wall;
  }
  const coldRate = await load();
  const before: Record<string, number> = await spent(deployment);
  const rate = await load();
  const costs = Object.entries(await spent(deployment)).map(([name, total]) => [name, (total - before[name]!) / runs]);
  const aloneMs = await medianMs(100, one);
  const paces = { "Runs a second": rate, "… from a cold start": coldRate, "One alone, ms": aloneMs };
  return { rate, aloneMs, figures: { ...paces, ...Object.fromEntries(costs) } as Record<string, number> };
}

const results: Awaited<ReturnType<typeof measure>>[] = [];
for (const replicas of replicaCounts) results.push(await measure(replicas));
const [first] = results;
table("A trefoil by REST, from submission to signed receipt", [
  atLeast(`Runs a second, from ${callers} callers`, first!.rate, 200),
  atMost("One alone", first!.aloneMs, 25, "ms"),
]);
table(
  "Rates and costs for each run, by replicas of each service",
  Object.keys(first!.figures).map((name) => ({
    Replicas: name,
    ...Object.fromEntries(results.map(({ figures }, index) => [`${replicaCounts[index]} of each`, figures[name]])),
  })),
);
