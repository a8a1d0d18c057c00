// One release of its own, with two replicas of each service, from its install to its restore elsewhere.
import { X509Certificate } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { checkReceipt, isFinished, type Api } from "@runassay/core";
import { createClient } from "@runassay/edge/client";
import { afterAll, beforeAll, expect, it } from "vitest";
import {
  condition,
  example,
  kube,
  newNamespace,
  sharedRelease,
  slowVerify,
  uniqueName,
  until,
  type Release,
} from "../support/cluster.ts";
import { startSpanReceiver } from "./span-receiver.ts";

const patience = { timeout: 400_000 };
const cleanUp = new AsyncDisposableStack();
let release: Release;
let team: Awaited<ReturnType<typeof newNamespace>>;
let receiver: Awaited<ReturnType<typeof startSpanReceiver>>;
let key: string;
let api: Api;
let backup: { keys: object; dump: string; runIds: string[] };

beforeAll(async () => {
  const home = cleanUp.use(await newNamespace("life"));
  team = cleanUp.use(await newNamespace("team"));
  receiver = await startSpanReceiver(home, (await sharedRelease()).image);
  release = await home.install({
    serviceDefaults: { replicas: 2 },
    telemetry: { otlpEndpoint: receiver.url },
    tenants: { team: { namespaces: [team.namespace], maxRunning: 1 } },
    mesh: { overlapSeconds: 0 },
    rbac: { flowSchemas: true },
  });
  key = await release.newKey();
  api = createClient({ url: release.url, key });
}, patience.timeout);
afterAll(() => cleanUp.disposeAsync());

async function allRunIds(client: Api, cursor?: string): Promise<string[]> {
  const { runs, nextCursor } = await client.listRuns({ limit: 100, cursor });
  return [...runs.map(({ id }) => id), ...(nextCursor ? await allRunIds(client, nextCursor) : [])];
}

async function receiptProblem(client: Api, id: string) {
  const keys = (await client.listReceiptKeys()).map(({ publicKey }) => publicKey).join("\n");
  return (await checkReceipt(JSON.stringify(await client.getReceipt(id)), keys)).problem;
}

it("gives one trace id to the edge or the operator, the orchestrator, the engine pod and evidence", async () => {
  const [fromEdge, fromOperator] = ["1".repeat(32), "2".repeat(32)];
  const traceparent = (id: string) => `00-${id}-${"a".repeat(16)}-01`;
  await release.createRun(example.spec, { annotations: { "runassay.dev/traceparent": traceparent(fromOperator) } });
  const reply = await fetch(`${release.url}/v1/runs?wait=100`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json", traceparent: traceparent(fromEdge) },
    body: JSON.stringify(example.spec),
  });
  expect(await reply.json()).toMatchObject({ verdict: "PASSED" });
  const rest = ["runassay-orchestrator", "runassay-engine", "runassay-evidence"];
  await expect.poll(() => receiver.servicesIn(fromEdge)).toEqual(new Set(["runassay-edge", ...rest]));
  await expect.poll(() => receiver.servicesIn(fromOperator)).toEqual(new Set(["runassay-operator", ...rest]));
  expect(await release.kubectl(["logs", "-l", "app.kubernetes.io/component=orchestrator", "--tail=-1"])).toContain(
    `"trace_id":"${fromEdge}"`,
  );
});

it(
  "gives a new leader no finished Run to admit again, and a namespace's deletion nothing to wait for (faults 4, 13)",
  patience,
  async () => {
    const teamApi = await release.client("team");
    const done = await team.finished(await team.createRun(example.spec));
    expect((await teamApi.getRun(done.status.runId)).verdict).toBe("PASSED");
    await expect(api.getRun(done.status.runId)).rejects.toMatchObject({ code: "NOT_FOUND" });

    const leader = async () => (await release.get("leases", "runassay-operator")).spec.holderIdentity.split("_")[0];
    const first = await leader();
    await release.kubectl(["delete", "pod", first]);
    // The tenant may run one at a time, so this one starts only if the finished one holds no place.
    const slow = await team.running(await team.createRun(slowVerify(600)));
    expect(await leader()).not.toBe(first);
    expect(await allRunIds(teamApi)).toEqual([slow.status.runId, done.status.runId]);
    expect((await team.get("runs", done.metadata.name)).metadata.resourceVersion).toBe(done.metadata.resourceVersion);

    await team.kubectl(["delete", "namespace", team.namespace, "--timeout=100s"]);
    expect((await teamApi.getRun(slow.status.runId, { waitSeconds: 60 })).phase).toBe("Cancelled");
  },
);

it(
  "fails no request and loses no run in an upgrade under load, which also rotates the signing key",
  patience,
  async () => {
    const [oldKey] = await api.listReceiptKeys();
    const secretsBefore = (await release.get("secrets", "runassay-keys")).data;
    const oldPods = new Set((await release.list("pods")).map(({ metadata }) => metadata.name));
    const long = await release.createRun(slowVerify(20));
    await release.running(long);

    const failures: string[] = [];
    const ids: string[] = [];
    const names: string[] = [];
    let [upgraded, requests] = [false, 0];
    const keepOn = async (step: () => Promise<unknown>) => {
      // oxlint-disable-next-line no-unmodified-loop-condition -- the upgrade sets it
      for (; !upgraded; requests++) await step().catch((error) => failures.push(String(error)));
    };
    const load = Promise.all([
      keepOn(async () => {
        const { id } = await api.submit(example.spec);
        await api.getRun(id, { waitSeconds: 60 });
        ids.push(id);
      }),
      keepOn(async () => release.finished(names[names.push(await release.createRun(example.spec)) - 1]!)),
      ...[1, 2].map(() => keepOn(() => Promise.all([api.listRuns(), api.listReceiptKeys(), sleep(50)]))),
    ]);
    await release.upgrade({
      serviceDefaults: { podAnnotations: { edition: "second" } },
      engineDefaults: { env: { EDITION: "second" } },
      keys: { versions: { "signing-key.pem": 2 } },
      tenants: { team: { namespaces: [] } },
    });
    const isService = ({ metadata }: any) =>
      /^runassay-(edge|orchestrator|evidence|operator|vectorstore)-/.test(metadata.name);
    await until(
      () => release.list("pods"),
      (pods) => !pods.filter(isService).some(({ metadata }) => oldPods.has(metadata.name)),
    );
    upgraded = true;
    await load;

    console.log(`${requests} rounds of requests and ${ids.length + names.length} runs during the upgrade`);
    expect(failures).toEqual([]);
    for (const name of [long, ...names]) ids.push((await release.finished(name)).status.runId);
    ids.push((await api.submit(example.spec)).id);
    for (const id of ids) {
      expect(
        await until(
          () => api.getRun(id),
          ({ phase }) => isFinished(phase),
        ),
      ).toMatchObject({ verdict: "PASSED", summary: expect.stringContaining("tests pass") });
      expect(await receiptProblem(api, id)).toBeUndefined();
    }
    expect((await release.get("runs", long)).status.attempt).toBe(1);

    const keys = await api.listReceiptKeys();
    expect(keys.map(({ keyId, current }) => [keyId === oldKey!.keyId, current])).toEqual([
      [false, true],
      [true, false],
    ]);
    const { data } = await release.get("secrets", "runassay-keys");
    expect(Object.keys(secretsBefore).filter((name) => data[name] !== secretsBefore[name])).toEqual([
      "signing-key.pem",
    ]);
  },
);

it("replaces the mesh's authority in three steps, and restarts no service", patience, async () => {
  const text = async (file: string) =>
    Buffer.from((await release.get("secrets", "runassay-orchestrator-tls")).data[file], "base64").toString();
  const issuer = async () => new X509Certificate(await text("tls.crt")).issuer;
  const authorities = async () => (await text("ca.crt")).match(/BEGIN CERT/g)!.length;
  const services = async () =>
    (await release.podsOf("orchestrator")).map(({ metadata, status }) => [
      metadata.uid,
      status.containerStatuses[0].restartCount,
    ]);
  /** A change to a pod makes the kubelet refresh its Secrets now, and not within a minute or two. */
  async function spread() {
    await release.kubectl(["annotate", "pods", "--all", "--overwrite", `step=${Date.now()}`]).catch(String);
    const wanted = (await text("ca.crt")) + (await text("tls.crt"));
    for (const { metadata } of await release.podsOf("orchestrator")) {
      await until(
        () =>
          release.kubectl([
            "exec",
            metadata.name,
            "--",
            "cat",
            "/etc/runassay/tls/ca.crt",
            "/etc/runassay/tls/tls.crt",
          ]),
        (files) => files === wanted,
      );
    }
  }
  async function renew(job: string) {
    await release.kubectl(["create", "job", job, "--from=cronjob/runassay-renew"]);
    await release.kubectl(["wait", "--for=condition=Complete", "--timeout=100s", `job/${job}`]);
    await release.kubectl(["delete", "job", job]);
    await spread();
  }
  const [before, oldIssuer] = [await services(), await issuer()];

  await release.upgrade({ mesh: { authorityVersion: 2 } });
  await spread();
  expect([await authorities(), await issuer()]).toEqual([2, oldIssuer]);
  await renew("second-step");
  expect(await issuer()).not.toBe(oldIssuer);
  await renew("third-step");
  expect(await authorities()).toBe(1);

  // New engine pods trust the new authority alone, so this passes only if the running services show new certificates.
  await release.kubectl(["delete", "pods", "-l", "runassay.dev/engine"]);
  expect((await release.finished(await release.createRun(example.spec))).status.verdict).toBe("PASSED");
  expect(await services()).toEqual(before);
});

it(
  "uninstalls with a run in flight, leaving no pod and no finalizer, but the keys and the data",
  patience,
  async () => {
    const { data } = await release.get("secrets", "runassay-keys");
    const dump = await release.kubectl(["exec", "runassay-postgres-0", "--", "pg_dump", "--clean", "--if-exists"]);
    backup = { keys: data, dump, runIds: await allRunIds(api) };

    const name = await release.createRun(slowVerify(600));
    await release.running(name);
    await release.helm(["uninstall", release.name]);
    await until(
      () => release.list("pods", { labelSelector: "app.kubernetes.io/name=runassay" }),
      (pods) => pods.length === 0,
    );
    expect(condition(await release.get("runs", name), "Finished")).toMatchObject({
      status: "True",
      reason: "Cancelled",
    });
    expect((await release.list("runs")).flatMap(({ metadata }) => metadata.finalizers ?? [])).toEqual([]);
    expect(await release.kubectl(["get", "clusterroles,clusterrolebindings,flowschemas", "-o", "name"])).not.toContain(
      release.namespace,
    );
    expect((await release.get("secrets", "runassay-keys")).data).toEqual(data);
    expect(await release.kubectl(["get", "pvc", "-o", "name"])).toContain("data-runassay-postgres-0");
  },
);

it("shows every run of a backup in a fresh install, with receipts that still check", patience, async () => {
  const fresh = cleanUp.use(await newNamespace("restored"));
  await kube.create(`/api/v1/namespaces/${fresh.namespace}/secrets`, {
    metadata: { name: "runassay-keys" },
    data: backup.keys,
  });
  // This one keeps new artifacts in a bucket.
  const stringData = { AWS_ACCESS_KEY_ID: "tester", AWS_SECRET_ACCESS_KEY: uniqueName("password") };
  await fresh.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "s3" }, stringData });
  const env = {
    HOME: "/tmp",
    MINIO_UPDATE: "off",
    MINIO_ROOT_USER: "tester",
    MINIO_ROOT_PASSWORD: stringData.AWS_SECRET_ACCESS_KEY,
  };
  await fresh.serve("minio", 9000, {
    image: process.env.RUNASSAY_TEST_MINIO_IMAGE ?? "localhost/minio:dev",
    command: ["sh", "-c", "mkdir -p /tmp/data/artifacts && exec minio server /tmp/data"],
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
  });
  const restored = await fresh.install({
    artifacts: { s3: { bucket: "artifacts", endpoint: "http://minio:9000", credentialsSecret: "s3" } },
    toolchains: { node: { verify: { minPods: 0 } } },
  });
  const psql = ["psql", "--quiet", "--single-transaction", "--set", "ON_ERROR_STOP=1"];
  await restored.kubectl(["exec", "-i", "runassay-postgres-0", "--", ...psql], backup.dump);

  // The API key came with the backup too.
  const client = createClient({ url: restored.url, key });
  expect(backup.runIds.length).toBeGreaterThan(4);
  expect(await allRunIds(client)).toEqual(backup.runIds);
  for (const id of backup.runIds) expect(await receiptProblem(client, id)).toBeUndefined();
  const next = await client.submit(example.spec, { waitSeconds: 100 });
  expect(next.verdict).toBe("PASSED");
  for (const id of [backup.runIds[0]!, next.id]) {
    const { name, sizeBytes } = (await client.listArtifacts(id))[0]!;
    expect(await buffer(client.readArtifact(id, name))).toHaveLength(sizeBytes);
  }
  expect(await fresh.kubectl(["exec", "deploy/minio", "--", "ls", "/tmp/data/artifacts/default"])).not.toBe("");
});
