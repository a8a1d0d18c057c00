// Every kind through every interface, small and large, beside the same work without runassay. Each result is checked.
// `--serve` uses `runassay serve` in place of the cluster, `--seed N` repeats a table, and arguments choose kinds.
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { runassay } from "../../support/cli.ts";
import { startEmbeddings } from "../../support/embeddings.ts";
import { tempFolder } from "../../support/folders.ts";
import { startMockProvider } from "../../support/mock-provider.ts";
import { seeded } from "../../support/paired.ts";
import { cli, remotely, type Door } from "../interfaces/doors.ts";
import { atlas, convex, yamada } from "../interfaces/math.ts";
import { model, modelWorkloads } from "../interfaces/models.ts";
import { installed, served } from "../interfaces/places.ts";
import { verify } from "../interfaces/verify.ts";
import { rounds, type Workload } from "../interfaces/workload.ts";
import { median, timed } from "../lib/measure.ts";
import { table, type Row } from "../lib/report.ts";

const options = { serve: { type: "boolean" }, seed: { type: "string", default: String(randomInt(1e6)) } } as const;
const { values, positionals: chosen } = parseArgs({ options, allowPositionals: true });
const random = seeded(Number(values.seed));

await using resources = new AsyncDisposableStack();
// An interruption unwinds as a failure does, so that the release is removed.
const interrupted = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupted.abort());
const host = values.serve ? "127.0.0.1" : await (await import("../../support/cluster.ts")).ownAddress();
const mock = resources.use(await startMockProvider(model, { host, record: false }));
const env = { ...mock.env, ...resources.use(await startEmbeddings(undefined, { host, record: false })).env };
const place = await (values.serve ? served : installed)(env, resources);
const local = { home: resources.use(tempFolder()).path, env };
const doors = { ...place.doors, "Local CLI": cli(local) };

async function ingest({ collection, documents }: NonNullable<Workload["corpus"]>) {
  using folder = tempFolder({ "all.jsonl": documents.map((each) => JSON.stringify(each)).join("\n") });
  const ingesting = [local, remotely(place)].map((at) => runassay(["ingest", "-c", collection, folder.path], at));
  for (const { status, stderr } of await Promise.all(ingesting)) if (status !== 0) throw new Error(stderr);
}

async function checkedMs(name: string, door: Door, kind: string, workload: Workload) {
  interrupted.signal.throwIfAborted();
  await door.rest?.(kind);
  const spec = workload.spec();
  const { value: read, wall } = await timed(() => door.submit(spec));
  const run = await read();
  try {
    workload.check(run);
  } catch (cause) {
    throw new Error(`${kind} by ${name} is wrong: ${JSON.stringify(run).slice(0, 1000)}`, { cause });
  }
  return wall;
}

console.error(`Ready at ${process.uptime().toFixed(0)} s`);
const rows: Row[] = [];
for (const [kind, generate] of Object.entries({ verify, ...modelWorkloads(mock.url), atlas, convex, yamada })) {
  if (chosen.length > 0 && !chosen.includes(kind)) continue;
  for (const size of ["small", "large"] as const) {
    const workload = await generate(random, size);
    if (workload.corpus) await ingest(workload.corpus);
    const row: Row = { Kind: `\`${kind}\``, Input: workload.input, Baseline: workload.baselineMs };
    for (const [name, door] of Object.entries(doors)) {
      // What happens only once, such as a solver's build, falls in the first round, which the median leaves out.
      const times: number[] = [];
      while (times.length < rounds) times.push(await checkedMs(name, door, kind, workload));
      row[name] = median(times);
    }
    rows.push(row);
    console.error(`${kind}, ${size}: done at ${process.uptime().toFixed(0)} s`);
  }
}
table(`Milliseconds from submission to the finished run: medians of ${rounds}, seed ${values.seed}`, rows);
