// Runs against Jobs on one cluster, each from its create to the final status seen by a watch. See `make bench-cluster`.
import { loadavg } from "node:os";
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

const trefoil = exampleNamed("yamada").spec;
const parts = process.argv.slice(2);
const wanted = (part: string) => parts.length === 0 || parts.includes(part);
const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
const report = (line: string) => console.log(`${line} [load ${loadavg()[0]!.toFixed(1)}]`);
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
  report(
    `Idle working set: ${mib(services)} MiB for the services with Postgres and NATS (target 1024), ${mib(pods)} MiB with the warm pods`,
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
  report(`A Job that runs true: ${jobMs.toFixed(0)} ms, median of 7. 30 at once: ${jobRate.toFixed(2)} a second`);
  await release.kubectl(["delete", "jobs", "-l", jobs.selector, "--cascade=foreground"]);

  const runs = await runsOf(release);
  const against = (ms: number, target: number) =>
    `${ms.toFixed(0)} ms: ${(jobMs / ms).toFixed(1)} times quicker (target ${target})`;
  const small = { ...example, spec: trefoil };
  await warm(release, "yamada");
  report(`A trefoil on a warm pod, median of 51: ${against(await runs.medianOf(51, small, () => sleep(50)), 40)}`);
  const rate = 500_000 / (await runs.time(small, 500));
  report(
    `500 trefoils at once: ${rate.toFixed(1)} a second: ${(rate / jobRate).toFixed(1)} times the Jobs' rate (target 20)`,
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
  report(`Two tests on a warm pod, new base, median of 7: ${against(await runs.medianOf(7, fresh, ready), 4)}`);
  await runs.time(example);
  report(`The same on a known base: ${against(await runs.medianOf(7, example, ready), 4)}`);
  await ready();
  report(`30 of those at once: ${(30_000 / (await runs.time(example, 30))).toFixed(2)} a second`);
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
    ]) {
      await until(
        () => release.podsOf("operator"),
        (pods) => pods.every((pod) => condition(pod, "Ready")?.status === "True"),
      );
      await warm(release, "yamada");
      await release.kubectl(["exec", await leader(), "--", "sh", "-c", `kill -${signal} 1`]).catch(String);
      const seconds = (await runs.time({ ...example, spec: trefoil })) / 1000;
      report(`A Run created as the leader is ${how}: ${seconds.toFixed(1)} s (target ${target})`);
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
