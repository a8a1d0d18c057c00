// The cluster that KUBECONFIG names, and releases of the chart on it.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { KubeConfig } from "@kubernetes/client-node";
import { createClient } from "@runassay/edge/client";
import { connectKube } from "@runassay/operator/kube/client";
import { pathOf } from "@runassay/operator/kube/objects";
import { exampleNamed } from "./examples.ts";
import { repository } from "./folders.ts";
import { start } from "./processes.ts";

export const chart = join(repository, "charts/runassay");

export { exampleNamed };

/** A verify Run whose patch is right. */
export const example = exampleNamed("verify");

/** The example, with tests that take this long first. */
export function slowVerify(seconds: number, more = {}) {
  const { verify } = example.spec;
  const slow = `require("node:test")("waits", () => require("node:timers/promises").setTimeout(${seconds * 1000}));\n`;
  return { verify: { ...verify, source: { files: { ...verify.source.files, "slow.test.js": slow } }, ...more } };
}

/** What the restricted profile asks of a container. */
export const restricted = {
  runAsNonRoot: true,
  runAsUser: 1000,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};

export const uniqueName = (prefix: string) => `${prefix}-${randomBytes(3).toString("hex")}`;
export const condition = (resource: any, type: string) =>
  resource.status?.conditions?.find((c: any) => c.type === type);

export function connectCluster(options?: Parameters<typeof connectKube>[1]) {
  const config = new KubeConfig();
  config.loadFromDefault();
  return connectKube(config, options);
}
export const kube = connectCluster({ perSecond: 10_000 });

/** A program's output. A failure throws with all that it printed. */
export async function command(program: string, args: string[], input?: string) {
  const { status, stdout, stderr } = await start(program, args, { input }).ended;
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} ended with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** Waits for a value that passes, and gives it. */
export async function until<T>(look: () => Promise<T>, passes: (value: T) => unknown, timeout = 100_000) {
  for (const deadline = Date.now() + timeout; ; await sleep(200)) {
    const value = await look();
    if (passes(value)) return value;
    const shown = JSON.stringify(value, (key, inner) =>
      key === "managedFields" || key === "spec" ? undefined : inner,
    );
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${String(passes)}. The last value: ${shown}`);
  }
}

export function inNamespace(namespace: string) {
  const kubectl = (args: string[], input?: string) => command("kubectl", ["--namespace", namespace, ...args], input);
  const get = (plural: Parameters<typeof pathOf>[0], name: string) =>
    kube.get<any>(pathOf(plural, { namespace, name }));
  async function list(plural: Parameters<typeof pathOf>[0], selectors: Record<string, string> = {}) {
    return (
      await kube.get<{ items: any[] }>(`${pathOf(plural, { namespace })}?${new URLSearchParams(selectors).toString()}`)
    ).items;
  }
  const untilRun = (name: string, passes: (run: any) => unknown) => until(() => get("runs", name), passes);
  return {
    namespace,
    place: { namespace },
    kubectl,
    get,
    list,
    untilRun,
    apply: (object: object) => kubectl(["apply", "-f", "-"], JSON.stringify(object)),
    patch: (plural: Parameters<typeof pathOf>[0], name: string, patch: object) =>
      kube.merge<any>(pathOf(plural, { namespace, name }), patch),
    /** Starts a server of the test's own, as a Deployment and a Service of this name. */
    async serve(name: string, port: number, container: object) {
      const metadata = { name, labels: { app: name } };
      const startupProbe = { tcpSocket: { port }, periodSeconds: 1, failureThreshold: 120 };
      const pod = {
        terminationGracePeriodSeconds: 0,
        containers: [{ name, securityContext: restricted, startupProbe, ...container }],
      };
      const template = { metadata, spec: pod };
      const items = [
        {
          apiVersion: "apps/v1",
          kind: "Deployment",
          metadata,
          spec: { selector: { matchLabels: metadata.labels }, template },
        },
        { apiVersion: "v1", kind: "Service", metadata, spec: { selector: metadata.labels, ports: [{ port }] } },
      ];
      await kubectl(["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
      await kubectl(["rollout", "status", `deploy/${name}`, "--timeout=100s"]);
    },
    /** Creates a Run, and gives its name. */
    async createRun(spec: object, metadata: object = {}) {
      const run = { ...example, metadata: { name: uniqueName("test"), ...metadata }, spec };
      return (await kube.create<any>(pathOf("runs", { namespace }), run)).metadata.name as string;
    },
    finished: (name: string) => untilRun(name, (run) => condition(run, "Finished")?.status === "True"),
    running: (name: string) => untilRun(name, (run) => run.status?.phase === "Running"),
    eventsOf: (name: string) => list("events", { fieldSelector: `involvedObject.name=${name}` }),
  };
}

/** This machine as pods see it. In the test cluster it is the node; with kind, set it to the Docker network's gateway. */
export async function ownAddress(): Promise<string> {
  const [node] = (await kube.get<any>("/api/v1/nodes")).items;
  return process.env.RUNASSAY_TEST_HOST ?? node.status.addresses.find(({ type }) => type === "InternalIP").address;
}

/** A namespace that enforces the restricted profile. Disposing deletes it, with the release that `install` made. */
export async function newNamespace(prefix: string) {
  const name = uniqueName(prefix);
  await kube.create("/api/v1/namespaces", {
    metadata: { name, labels: { "pod-security.kubernetes.io/enforce": "restricted" } },
  });
  return {
    ...inNamespace(name),
    install: (...changes: object[]) => installRelease(name, ...changes),
    [Symbol.asyncDispose]: async () => {
      // A release owns two ClusterRoles, which would outlive the namespace.
      await command("helm", ["uninstall", "runassay", "-n", name, "--no-hooks", "--ignore-not-found"]);
      await command("kubectl", ["delete", "namespace", name, "--wait=false", "--ignore-not-found"]);
    },
  };
}

async function openRelease(name: string, namespace: string) {
  const space = inNamespace(namespace);
  const helm = (args: string[], input?: string) => command("helm", ["--namespace", namespace, ...args], input);
  const values = JSON.parse(await helm(["get", "values", name, "--output", "json"]));
  const [edge] = await kube
    .get<any>(`/apis/apps/v1/namespaces/${namespace}/deployments?labelSelector=app.kubernetes.io/component=edge`)
    .then(({ items }) => items);
  /** The first word of the names of the release's objects. */
  const prefix: string = edge.metadata.name.replace(/-edge$/, "");
  async function newKey(tenant = "default"): Promise<string> {
    const args = ["exec", `deploy/${prefix}-edge`, "--", "runassay", "keys", "create", "--tenant", tenant];
    return JSON.parse(await space.kubectl(args)).key;
  }
  const url: string = values.publicUrl;
  // A Service can refuse connections for a moment after its pods turn ready.
  await until(
    () => fetch(`${url}/v1/receipt-keys`).then(({ status }) => status, String),
    (status) => status === 200,
  );
  return {
    ...space,
    name,
    prefix,
    values,
    url,
    image: edge.spec.template.spec.containers[0].image as string,
    helm,
    newKey,
    client: async (tenant?: string) => createClient({ url, key: await newKey(tenant) }),
    podsOf: (component: string) => space.list("pods", { labelSelector: `app.kubernetes.io/component=${component}` }),
    upgrade: (changes: object) =>
      helm(["upgrade", name, chart, "--reuse-values", "--wait", "--values", "-"], JSON.stringify(changes)),
  };
}
export type Release = Awaited<ReturnType<typeof openRelease>>;

/** The release that is already installed. Tests may add Runs and Engines to it, and must leave it working. */
export function sharedRelease() {
  return openRelease(
    process.env.RUNASSAY_TEST_RELEASE ?? "runassay",
    process.env.RUNASSAY_TEST_NAMESPACE ?? "runassay",
  );
}

/**
 * A release of a test's own, with the shared one's images, at NAMESPACE.DOMAIN. Of the Engines, only
 * verify-node stays warm.
 */
export async function installRelease(namespace: string, ...changes: object[]) {
  const shared = await sharedRelease();
  const { engines } = JSON.parse(await shared.helm(["get", "values", shared.name, "--all", "--output", "json"]));
  const publicUrl = `https://${namespace}.${process.env.RUNASSAY_TEST_DOMAIN ?? "runassay.test"}`;
  const cold = Object.fromEntries(Object.keys(engines ?? {}).map((pool) => [pool, { minPods: 0 }]));
  const values = [shared.values, { publicUrl, engines: cold }, ...changes].map((layer) => JSON.stringify(layer));
  await command(
    "helm",
    ["install", "runassay", chart, "-n", namespace, "--wait", "--values", "-"],
    values.join("\n---\n"),
  );
  return openRelease("runassay", namespace);
}
