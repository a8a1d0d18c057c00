// `make soak`: the steady mix without faults, and each long-lived container's memory. It ends with status 1 if
// one keeps growing or restarts, or if a run's outcome is wrong.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { table } from "../bench/lib/report.ts";
import { kube } from "../support/cluster.ts";
import { seeded } from "../support/paired.ts";
import { growthOf } from "./growth.ts";
import { createLoad } from "./load.ts";
import { withStage, type Stage } from "./stage.ts";
import { faultFreeOutcomes } from "./trial.ts";

const { values: flags } = parseArgs({
  options: { minutes: { type: "string", default: "20" }, rate: { type: "string", default: "3" } },
});

/** The operator holds each Run until it expires, so its memory can level off only if they do. */
const ttlSeconds = 60;
/** V8 lets garbage pile up for many minutes, which looks like a leak. This collects it, and logs what is still held. */
const collector = `if (process.getBuiltinModule("worker_threads").isMainThread) setInterval(() => {
  process.getBuiltinModule("v8").setFlagsFromString("--expose-gc");
  process.getBuiltinModule("vm").runInNewContext("gc")();
  const { heapUsed, external } = process.memoryUsage();
  console.error("held", (heapUsed + external) / 2 ** 20);
}, 20_000).unref();`;
const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(collector)}` };
/** Pools of a fixed size, so that the same pods serve throughout. */
const engines = Object.fromEntries(
  ["task", "ask", "atlas", "convex", "yamada"].map((pool) => [pool, { minPods: 1, maxPods: 1, env }]),
);

/** Anonymous resident memory in MiB, as the kubelet reports it, by pod and the container's start. */
async function memoryOf({ release }: Stage) {
  const [node] = (await kube.get<any>("/api/v1/nodes")).items;
  const { pods } = await kube.get<any>(`/api/v1/nodes/${node.metadata.name}/proxy/stats/summary`);
  const lasting = new RegExp(`^(runassay-(?!postgres)|(${Object.keys(engines).join("|")})-[^-]+$)`);
  return (pods as any[])
    .filter(({ podRef }) => podRef.namespace === release.namespace && lasting.test(podRef.name))
    .flatMap(({ podRef, containers: [container] }) => {
      const mib = container?.memory?.rssBytes / 2 ** 20;
      return mib ? [{ pod: podRef.name as string, started: container.startTime as string, mib }] : [];
    });
}

const listed = (quarters: number[]) => quarters.map((mib) => mib?.toFixed(1)).join(", ");

await withStage("soak", [{ serviceDefaults: { env }, engines, mirror: { ttlSeconds } }], async (stage) => {
  const load = createLoad(stage, AbortSignal.timeout(60_000 * (Number(flags.minutes) + 6)), {
    ttlSecondsAfterFinished: ttlSeconds,
  });
  const expected = await faultFreeOutcomes(load);
  const end = Date.now() + 60_000 * Number(flags.minutes);
  const flowing = load.flow(Number(flags.rate), seeded(1), () => Date.now() > end);
  const samples = [];
  for (; Date.now() < end; await sleep(10_000)) samples.push(...(await memoryOf(stage)));
  await flowing.then(load.drained);

  async function rowOf([Pod, own]: [string, Awaited<ReturnType<typeof memoryOf>>]) {
    const log = await stage.release.kubectl(["logs", Pod]);
    const held = Array.from(log.matchAll(/^held (\S+)$/gm), ([, mib]) => Number(mib));
    const { quarters, keepsGrowing } = growthOf(own.map(({ mib }) => mib));
    const restarted = new Set(own.map(({ started }) => started)).size > 1;
    return {
      Pod,
      Resident: listed(quarters),
      "Held by JavaScript": held.length > 0 ? listed(growthOf(held).quarters) : "",
      Result: restarted ? "**restarted**" : keepsGrowing ? "**keeps growing**" : "level",
    };
  }
  const rows = await Promise.all([...Map.groupBy(samples, ({ pod }) => pod)].map(rowOf));
  const { submissions } = load;
  const wrong = submissions.filter(({ tookMs, firstOutcome, case: name }) => {
    return tookMs === undefined || (firstOutcome ?? expected[name]) !== expected[name];
  });
  table(
    `Median MiB in each quarter of ${flags.minutes} minutes and ${submissions.length} runs, of which ${wrong.length} went wrong`,
    rows.toSorted((a, b) => a.Pod.localeCompare(b.Pod)),
  );
  for (const submission of wrong.slice(0, 5)) console.log(`- ${JSON.stringify(submission)}`);
  if (rows.length === 0 || wrong.length > 0 || rows.some(({ Result }) => Result !== "level")) process.exitCode = 1;
});
