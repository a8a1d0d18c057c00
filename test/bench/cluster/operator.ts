// Runs against Jobs on one cluster, each from its create to the final status seen by a watch. See `make bench-cluster`.
import { setTimeout as sleep } from "node:timers/promises";
import { createLog } from "@runassay/mesh";
import { inform } from "@runassay/operator/kube/informer";
import {
  command,
  condition,
  example,
  exampleNamed,
  installRelease,
  kube,
  newNamespace,
  restricted,
} from "../../support/cluster.ts";
import { sharedRelease, uniqueName, until, type Release } from "../../support/cluster.ts";
import { median } from "../lib/measure.ts";
import { atLeast, atMost, figure, table, type Row } from "../lib/report.ts";

const trefoil = exampleNamed("yamada").spec;
const parts = process.argv.slice(2);
const wanted = (part: string) => parts.length === 0 || parts.includes(part);
const rows: Row[] = [];
const stop = new AbortController();

/** Gives a way to create objects in a collection, and to time them until all have ended well. */
async function stopwatch(path: string, ended: (object: any) => boolean | undefined) {
  const labels = { bench: uniqueName("b") };
  const waiting = new Map<string, PromiseWithResolvers<void>>();
  function changed(object: any) {
    const [well, waiter] = [ended(object), waiting.get(object.metadata.name)];
    if (well) waiter?.resolve();
    else if (well === false) waiter?.reject(new Error(JSON.stringify(object.status)));
  }
  const log = createLog("bench", "error");
  await inform({ kube, path, labelSelector: `bench=${labels.bench}`, changed, log, signal: stop.signal }).synced;
  async function time(body: object, count = 1) {
    const names = Array.from({ length: count }, () => uniqueName(labels.bench));
    for (const name of names) waiting.set(name, Promise.withResolvers());
    const ends = names.map((name) => waiting.get(name)!.promise);
    async function creator() {
      for (let name; (name = names.pop());) await kube.create(path, { ...body, metadata: { name, labels } });
    }
    const started = performance.now();
    await Promise.all([...ends, ...Array.from({ length: 32 }, creator)]);
    return performance.now() - started;
  }
  async function medianOf(rounds: number, body: object, before: () => Promise<unknown>) {
    const times = [];
    while (times.length < rounds) times.push(await before().then(() => time(body)));
    return median(times);
  }
  return { time, medianOf, selector: `bench=${labels.bench}` };
}

function runsOf({ namespace }: Release) {
  const ended = (run: any) =>
    condition(run, "Finished")?.status === "True" ? run.status.phase === "Succeeded" : undefined;
  return stopwatch(`/apis/${example.apiVersion}/namespaces/${namespace}/runs`, ended);
}

/** Waits until the pool has all its warm pods, and they have had time to connect. */
async function warm(release: Release, pool: string) {
  await sleep(1500);
  await until(
    () => release.get("engines", pool),
    ({ spec, status }) => status?.busy === 0 && status.warm >= Math.max(spec.minPods, 1),
  );
  await sleep(3000);
}

async function memory(release: Release) {
  const { items } = await kube.get<any>("/api/v1/nodes");
  const nodes = await Promise.all(
    items.map(({ metadata }: any) => kube.get<any>(`/api/v1/nodes/${metadata.name}/proxy/stats/summary`)),
  );
  const pods = nodes.flatMap((node) => node.pods).filter(({ podRef }) => podRef.namespace === release.namespace);
  const mib = (some: any[]) =>
    Math.round(some.reduce((sum, pod) => sum + (pod.memory?.workingSetBytes ?? 0), 0) / 2 ** 20);
  const services = pods.filter(({ podRef }) => podRef.name.startsWith(`${release.prefix}-`));
  rows.push(
    atMost("Idle working set of the services, with Postgres and NATS", mib(services), 1024, "MiB"),
    figure("The same with the warm pods", mib(pods), "MiB"),
  );
}

async function speed(release: Release) {
  const jobs = await stopwatch(
    `/apis/batch/v1/namespaces/${release.namespace}/jobs`,
    (job) => condition(job, "Complete") && true,
  );
  const container = { name: "true", image: release.image, command: ["true"], securityContext: restricted };
  const job = { spec: { template: { spec: { restartPolicy: "Never", containers: [container] } } } };
  const jobMs = await jobs.medianOf(7, job, () => sleep(500));
  const jobRate = 30_000 / (await jobs.time(job, 30));
  rows.push(figure("A Job that runs `true`, median of 7", jobMs, "ms"), figure("30 Jobs at once", jobRate, "a second"));
  await release.kubectl(["delete", "jobs", "-l", jobs.selector, "--cascade=foreground"]);

  const runs = await runsOf(release);
  const against = (name: string, ms: number, target: number) =>
    rows.push(figure(name, ms, "ms"), atLeast("… against a Job", jobMs / ms, target, "times quicker"));
  const small = { ...example, spec: trefoil };
  await warm(release, "yamada");
  against("A trefoil on a warm pod, median of 51", await runs.medianOf(51, small, () => sleep(50)), 40);
  const rate = 500_000 / (await runs.time(small, 500));
  rows.push(
    figure("500 trefoils at once", rate, "a second"),
    atLeast("… against the Jobs' rate", rate / jobRate, 20, "times"),
  );

  // Each base is new, so that no cached outcome spares a test run.
  const { verify } = example.spec;
  const fresh = {
    ...example,
    get spec() {
      return { verify: { ...verify, source: { files: { ...verify.source.files, "id.txt": uniqueName("id") } } } };
    },
  };
  const ready = () => warm(release, "verify-node");
  against("A two-test verify on a warm pod, new base, median of 7", await runs.medianOf(7, fresh, ready), 4);
  await runs.time(example);
  against("The same on a known base", await runs.medianOf(7, example, ready), 4);
  await ready();
  rows.push(figure("30 of those at once", 30_000 / (await runs.time(example, 30)), "a second"));
  await release.kubectl(["delete", "runs", "-l", runs.selector, "--wait=false"]);
}

async function failover() {
  await using space = await newNamespace("bench");
  // Nothing inside a container can send its first process SIGKILL. This ends it as abruptly.
  const die = encodeURIComponent("process.on('SIGUSR2', () => process.reallyExit(137))");
  const release = await installRelease(space.namespace, {
    services: { operator: { replicas: 2, env: { NODE_OPTIONS: `--import=data:text/javascript,${die}` } } },
    engines: { yamada: { minPods: 1 } },
    toolchains: { node: { verify: { minPods: 0 } } },
  });
  try {
    const runs = await runsOf(release);
    const leader = async () => (await release.get("leases", "runassay-operator")).spec.holderIdentity.split("_")[0];
    for (const [how, signal, target] of [
      ["stopped", "TERM", 3],
      ["killed", "USR2", 20],
    ] as const) {
      await until(
        () => release.podsOf("operator"),
        (pods) => pods.every((pod) => condition(pod, "Ready")?.status === "True"),
      );
      await warm(release, "yamada");
      await release.kubectl(["exec", await leader(), "--", "sh", "-c", `kill -${signal} 1`]).catch(String);
      const seconds = (await runs.time({ ...example, spec: trefoil })) / 1000;
      rows.push(atMost(`A Run created as the leader is ${how}`, seconds, target, "s"));
      await sleep(3000);
    }
  } finally {
    await command("helm", ["uninstall", release.name, "--namespace", space.namespace]);
  }
}

const shared = await sharedRelease();
if (wanted("memory")) await warm(shared, "verify-node").then(() => memory(shared));
if (wanted("speed")) await speed(shared);
if (wanted("failover")) await failover();
stop.abort();
table("The operator, on the test cluster", rows);
