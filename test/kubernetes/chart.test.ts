import { BlockList, isIPv6 } from "node:net";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { chart, command, newNamespace } from "../support/cluster.ts";
import { repository, tempFolder } from "../support/folders.ts";
import { freePort, start } from "../support/processes.ts";

const template = (values: object, ...args: string[]) =>
  command(
    "helm",
    ["template", "runassay", chart, "--namespace", "ns", ...args, "--values", "-"],
    JSON.stringify(values),
  );

async function render(values: object = {}, ...args: string[]) {
  const objects = parseAllDocuments(await template(values, ...args))
    .map((document) => document.toJS())
    .filter(Boolean);
  const all = (kind: string) => objects.filter((object) => object.kind === kind);
  const named = (kind: string, name: string) =>
    all(kind).find(({ metadata }) => metadata.name.replace("runassay-", "") === name);
  const envOf = (service: string) =>
    Object.fromEntries(
      named("Deployment", service).spec.template.spec.containers[0].env.map((v: any) => [
        v.name,
        v.value ?? v.valueFrom,
      ]),
    );
  return { objects, all, named, envOf };
}

let rendered: ReturnType<typeof render> | undefined;
const defaults = () => (rendered ??= render());

describe.concurrent("the chart", () => {
  it("needs no value, renders the same twice, and holds no secret", async () => {
    await command("helm", ["lint", "--strict", chart]);
    expect(await template({})).toBe(await template({}));
    expect((await defaults()).all("Secret")).toEqual([]);
  });

  it.each([
    [{ publicURL: "https://a.example" }, /publicURL/],
    [{ publicUrl: "https://a.example/path" }, /publicUrl/],
    [{ services: { edge: { replica: 2 } } }, /replica/],
    [{ services: { egde: {} } }, /no such service/],
    [{ services: { operator: { autoscaling: { enabled: true } } } }, /one replica leads/],
    [{ postgres: { external: { url: "postgres://me:secret@db/x" } } }, /holds a password/],
    [{ postgres: { external: { url: "postgres://me@db/x?password=secret" } } }, /holds a password/],
    [{ nats: { external: { url: "nats://me:secret@bus" } } }, /holds a login/],
    [{ tenants: { a: { plan: "gold" } } }, /there is no plan gold/],
    [{ artifacts: { s3: { endpoint: "http://s3" } } }, /needs a bucket/],
    [{ gateway: { parentRefs: [{ name: "g" }] } }, /needs a publicUrl/],
    [{ tenants: { a: { namespaces: ["n"] }, b: { namespaces: ["n"] } } }, /listed for both a and b/],
    [{ toolchains: { java: {} } }, /toolchains.java.image is required/],
  ])("refuses %j", async (values, message) => {
    await expect(template(values)).rejects.toThrow(message);
  });

  it("grants no wildcard, exec or listing of Secrets, and can stay within namespaces", async () => {
    const { all, objects } = await defaults();
    const rules = [...all("Role"), ...all("ClusterRole")].flatMap((role) => role.rules);
    expect(JSON.stringify(rules)).not.toMatch(/\*|pods\/exec/);
    for (const rule of rules.filter(({ resources }) => resources.includes("secrets"))) {
      expect(rule.resourceNames !== undefined || rule.verbs.join() === "create").toBe(true);
    }
    expect(objects.some(({ metadata }) => !metadata.namespace)).toBe(true);
    expect(
      (await render({ rbac: { clusterScoped: false } })).objects.filter(({ metadata }) => !metadata.namespace),
    ).toEqual([]);
  });

  it("lets its first hook create the CRDs, which Argo CD applies only after it", async () => {
    expect((await defaults()).named("ClusterRole", "ns-prepare").rules).toMatchObject([
      { verbs: ["create", "patch"], resourceNames: ["runs.runassay.dev", "engines.runassay.dev"] },
    ]);
  });

  it.each([
    ["140.82.112.3", true],
    ...["10.1.2.3", "169.254.169.254", "192.0.0.192", "198.18.0.9", "240.1.2.3", "2600:1f14::1"].map((ip) => [
      ip,
      false,
    ]),
  ] as [string, boolean][])("lets a public engine's policy cover %s: %s", async (ip, allowed) => {
    const blocks = (await defaults()).named("NetworkPolicy", "engine-public").spec.egress.flatMap(({ to }: any) => to);
    function covers(cidr: string) {
      const [list, [net, bits]] = [new BlockList(), cidr.split("/") as [string, string]];
      list.addSubnet(net, Number(bits), isIPv6(net) ? "ipv6" : "ipv4");
      return list.check(ip, isIPv6(ip) ? "ipv6" : "ipv4");
    }
    expect(blocks.some(({ ipBlock }: any) => ipBlock && covers(ipBlock.cidr) && !ipBlock.except?.some(covers))).toBe(
      allowed,
    );
  });

  it("keeps names that YAML would read as booleans, and takes a variable from a Secret", async () => {
    const secret = { secretKeyRef: { name: "bus", key: "url" } };
    const { envOf, named } = await render({
      services: { orchestrator: { env: { TRUE: "1", RUNASSAY_NATS_URL: secret } } },
      engines: { true: {} },
    });
    expect(envOf("orchestrator")).toMatchObject({ TRUE: "1", RUNASSAY_NATS_URL: secret });
    expect(named("Engine", "true")).toBeDefined();
  });

  it("sets the Ingress or the HTTPRoute, and the edge, from one publicUrl", async () => {
    const publicUrl = "https://assay.example.com:8443";
    const ingress = await render({ publicUrl });
    expect(ingress.named("Ingress", "edge").spec).toMatchObject({
      tls: [{ hosts: ["assay.example.com"] }],
      rules: [{ host: "assay.example.com" }],
    });
    expect(ingress.envOf("edge").RUNASSAY_PUBLIC_URL).toBe(publicUrl);
    const gateway = await render({ publicUrl, gateway: { parentRefs: [{ name: "public" }] } });
    expect(gateway.all("Ingress")).toEqual([]);
    expect(gateway.named("HTTPRoute", "edge").spec).toMatchObject({
      hostnames: ["assay.example.com"],
      rules: [{ timeouts: { request: "0s" } }],
    });
  });

  it("makes an Engine of a value, and two of a toolchain, where zero and false override the defaults", async () => {
    const { named } = await render({
      image: { registry: "r.example", digests: { mine: `sha256:${"0".repeat(64)}` } },
      engineDefaults: { runtimeClassName: "gvisor", minPods: 1 },
      engines: { mine: { image: "mine", minPods: 0 } },
      toolchains: { java: { image: "r.example/java:21" }, go: { enabled: false } },
    });
    expect(named("Engine", "mine").spec).toMatchObject({
      image: expect.stringMatching(/^r.example\/mine:.*@sha256:0/),
      minPods: 0,
    });
    expect(named("Engine", "verify-java").spec).toMatchObject({
      network: "sealed",
      singleUse: true,
      runtimeClassName: "gvisor",
    });
    expect(named("Engine", "prepare-java").spec).toMatchObject({
      network: "public",
      sandbox: { image: "r.example/java:21" },
    });
    expect(named("Engine", "verify-go")).toBeUndefined();
  });

  it("mounts a tenant's Secrets in the orchestrator alone, under that tenant's name", async () => {
    const { objects, named } = await render({ tenants: { a: { modelSecret: "a-llm" } } });
    expect(objects.filter((object) => JSON.stringify(object).includes("a-llm"))).toEqual([
      named("Deployment", "orchestrator"),
    ]);
    expect(JSON.stringify(named("Deployment", "orchestrator"))).toContain("/etc/runassay/credentials/a/model");
  });

  it("leaves certificates to cert-manager, and keys to an existing Secret", async () => {
    const { all, named } = await render({
      mesh: { certManager: { issuerRef: { name: "ca" } } },
      keys: { existingSecret: "mine" },
    });
    expect(named("Certificate", "edge").spec).toMatchObject({
      secretName: "runassay-edge-tls",
      dnsNames: ["edge.mesh.runassay"],
    });
    expect(all("CronJob")).toEqual([]);
    const work = named("Job", "prepare").spec.template.spec.containers[0].env.find(
      ({ name }: any) => name === "RUNASSAY_PREPARE",
    );
    expect(Object.keys(JSON.parse(work.value))).toEqual(["crds", "labels", "prefix"]);
  });

  it("renders the sample values as objects that the API server accepts", async () => {
    const sample = (name: string) => render({}, "--values", join(repository, `deploy/values-${name}.yaml`));
    const [laptop, eks] = [await sample("laptop"), await sample("eks")];
    expect(laptop.all("Ingress")).toEqual([]);
    await using space = await newNamespace("samples");
    for (const { objects } of [laptop, eks]) {
      const items = JSON.stringify({ apiVersion: "v1", kind: "List", items: objects });
      const create = ["create", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-"];
      await space.kubectl(create, items.replaceAll('"namespace":"ns"', `"namespace":"${space.namespace}"`));
    }
    expect(eks.all("StatefulSet")).toEqual([]);
    expect(eks.envOf("evidence").RUNASSAY_DATABASE_URL).toMatch(
      /verify-full&sslrootcert=\/etc\/runassay\/database\/ca.crt$/,
    );
    expect(eks.named("Deployment", "edge").spec.replicas).toBeUndefined();
    expect(eks.named("HorizontalPodAutoscaler", "edge").spec.minReplicas).toBe(2);
    expect(eks.named("PodDisruptionBudget", "operator").spec.maxUnavailable).toBe(1);
  });

  it("has alerts and dashboard queries that Prometheus loads", async () => {
    const on = { enabled: true, labels: { release: "prometheus" } };
    const { named } = await render({ monitoring: { serviceMonitor: on, alerts: on, dashboard: on } });
    expect(named("ServiceMonitor", "monitoring").metadata.labels.release).toBe("prometheus");
    const { panels } = JSON.parse(named("ConfigMap", "monitoring").data["runassay-ns.json"]);
    const rules = panels.map(({ id, targets }: any) => ({ record: `panel${id}`, expr: targets[0].expr }));
    const groups = [...named("PrometheusRule", "monitoring").spec.groups, { name: "panels", rules }];
    using folder = tempFolder({
      "rules.json": JSON.stringify({ groups }),
      "prometheus.yml": "rule_files: [rules.json]",
    });
    const address = `127.0.0.1:${await freePort()}`;
    await using prometheus = start("prometheus", [`--web.listen-address=${address}`], { cwd: folder.path });
    await prometheus.printed(/ready to receive web requests/);
    const { data }: any = await (await fetch(`http://${address}/api/v1/rules`)).json();
    expect(data.groups.flatMap((group: any) => group.rules)).toHaveLength(13);
  });
});
