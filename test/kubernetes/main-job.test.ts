import { readFileSync } from "node:fs";
import { join } from "node:path";
import { preAuthEncoding } from "@runassay/core";
import { beforeAll, expect, it } from "vitest";
import { runassay } from "../support/cli.ts";
import { command, condition, example, sharedRelease, uniqueName, until, type Release } from "../support/cluster.ts";
import { repository, tempFolder, writeFiles } from "../support/folders.ts";
import { connectMcp, httpTransport } from "../support/mcp.ts";

let release: Release;
beforeAll(async () => void (release = await sharedRelease()));

it("shows PASSED for the example and FAILED for a wrong patch, with the pods that judged them", async () => {
  const { kubectl } = release;
  const file = join(repository, "deploy/examples/verify.yaml");
  const wrong = uniqueName("wrong");
  await kubectl(["delete", "-f", file, "--ignore-not-found"]);
  await kubectl(["apply", "-f", file]);
  await kubectl(
    ["apply", "-f", "-"],
    readFileSync(file, "utf8").replaceAll("fix-rounding", wrong).replace("Math.round", "Math.trunc"),
  );
  await kubectl(["wait", "--for=condition=Finished", "--timeout=100s", "run/fix-rounding", `run/${wrong}`]);

  const [runs, pods] = [await kubectl(["get", "runs"]), await kubectl(["get", "pods"])];
  expect(runs).toMatch(/^fix-rounding +verify +Succeeded +PASSED /m);
  expect(runs).toMatch(new RegExp(`^${wrong} +verify +Succeeded +FAILED `, "m"));
  const [right, failed] = [await release.get("runs", "fix-rounding"), await release.get("runs", wrong)];
  expect([right, failed].map((run) => condition(run, "Passed").status)).toEqual(["True", "False"]);
  expect(right.status.pod).not.toBe(failed.status.pod);
  for (const { status } of [right, failed]) expect(pods).toContain(status.pod);
  expect(await kubectl(["logs", right.status.pod])).toContain(right.status.runId);
  await kubectl(["delete", "run", "fix-rounding", wrong]);
});

it("gives the official MCP client, over HTTPS, a receipt that runassay and OpenSSL check, unless a byte changes", async () => {
  expect(release.url).toMatch(/^https:/);
  await until(
    () => release.get("engines", "verify-node"),
    ({ status }) => status.warm > 0 && status.warm === status.desired,
  );
  await using mcp = await connectMcp(httpTransport(`${release.url}/mcp`, await release.newKey()));
  const { id } = await mcp.call("verify_patch", example.spec.verify);
  const run = await until(
    () => mcp.call("get_run", { runId: id }),
    ({ verdict }) => verdict,
  );
  expect(run.verdict).toBe("PASSED");
  const { receipt, keys } = await mcp.call("get_receipt", { runId: id });

  using folder = tempFolder({ "key.pem": keys[0].publicKey, sig: Buffer.from(receipt.signatures[0].sig, "base64") });
  const at = (name: string) => join(folder.path, name);
  async function accepted(payload: Buffer) {
    writeFiles(folder.path, {
      "receipt.json": JSON.stringify({ ...receipt, payload: payload.toString("base64") }),
      signed: preAuthEncoding(receipt.payloadType, payload),
    });
    const args = [
      "pkeyutl",
      "-verify",
      "-pubin",
      "-rawin",
      "-inkey",
      at("key.pem"),
      "-in",
      at("signed"),
      "-sigfile",
      at("sig"),
    ];
    return {
      runassay: (await runassay(["receipt", "check", at("receipt.json"), "--key", at("key.pem")])).status === 0,
      openssl: await command("openssl", args).then(Boolean, () => false),
    };
  }
  const payload = Buffer.from(receipt.payload, "base64");
  const digest = expect.stringMatching(/sha256:[0-9a-f]{64}$/);
  expect(JSON.parse(String(payload)).predicate.pod.images).toEqual({ agent: digest, sandbox: digest });
  expect(await accepted(payload)).toEqual({ runassay: true, openssl: true });
  payload.write("3", payload.indexOf("2 tests"));
  expect(await accepted(payload)).toEqual({ runassay: false, openssl: false });

  // The same run shows in kubectl, without its payload.
  const mirror = await until(
    () => release.get("runs", id).catch(String),
    (found) => found.status?.verdict,
  );
  expect(mirror.status).toMatchObject({ runId: id, kind: "verify", verdict: "PASSED" });
  expect(JSON.stringify(mirror)).not.toContain("toCents");
});

it("gives every pod the standard labels, in a namespace that enforces the restricted profile", async () => {
  const namespace = JSON.parse(await release.kubectl(["get", "namespace", release.namespace, "-o", "json"]));
  expect(namespace.metadata.labels["pod-security.kubernetes.io/enforce"]).toBe("restricted");
  const pods = await release.list("pods", {
    labelSelector: `app.kubernetes.io/instance=${release.name},app.kubernetes.io/name=runassay`,
  });
  const components = pods.map(({ metadata }) => metadata.labels["app.kubernetes.io/component"]);
  expect(components).toEqual(
    expect.arrayContaining(["edge", "orchestrator", "evidence", "operator", "engine", "postgres", "nats"]),
  );
  for (const { spec } of await release.podsOf("engine")) {
    expect(spec.automountServiceAccountToken).toBe(false);
    const secrets = spec.volumes.flatMap(({ secret }: any) => secret?.items ?? (secret ? ["a whole Secret"] : []));
    expect(secrets).toEqual([{ key: "ca.crt", path: "ca.crt" }]);
  }
});

it("passes helm test, and fails it with the remedy where egress is not held back", async () => {
  expect(await release.helm(["test", release.name])).toMatch(/Phase: +Succeeded/);
  // To a pod, this is the same as a network plugin that ignores policies.
  const name = uniqueName("allow-all");
  const spec = {
    podSelector: { matchLabels: { "app.kubernetes.io/component": "test" } },
    policyTypes: ["Egress"],
    egress: [{}],
  };
  await release.apply({ apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name }, spec });
  try {
    await expect(release.helm(["test", release.name])).rejects.toThrow(/NetworkPolicy is not enforced.*Calico, Cilium/);
  } finally {
    await release.kubectl(["delete", "networkpolicy", name]);
  }
});

it("serves metrics of the queue, the pools and the leader", async () => {
  async function metricsOf(component: string) {
    const script = 'fetch("http://localhost:8081/metrics").then((reply) => reply.text()).then(console.log)';
    return release.kubectl(["exec", `deploy/${release.prefix}-${component}`, "--", "node", "-e", script]);
  }
  const [orchestrator, operator] = await Promise.all(["orchestrator", "operator"].map(metricsOf));
  expect(orchestrator).toMatch(
    /^runassay_runs_finished_total\{kind="verify",phase="Succeeded",verdict="PASSED"\} [1-9]/m,
  );
  expect(orchestrator).toMatch(/^runassay_start_seconds_count\{pool="verify-node"\} [1-9]/m);
  expect(operator).toMatch(/^runassay_operator_leader 1/m);
  expect(operator).toMatch(/^runassay_pool_pods\{pool="verify-node",state="desired"\} [1-9]/m);
});
