// One release of its own, with a private git host, a private registry and the administrator's own toolchain.
import { gunzipSync } from "node:zlib";
import { buffer } from "node:stream/consumers";
import type { Api } from "@runassay/core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { git } from "../support/checkouts.ts";
import { newNamespace, ownAddress, sharedRelease, until, type Release } from "../support/cluster.ts";
import { tempFolder } from "../support/folders.ts";
import { connectMcp, httpTransport } from "../support/mcp.ts";
import { gitServer, npmRegistry } from "../support/private-hosts.ts";
import { patchRunning, servedToPods, watchedServer } from "./own-servers.ts";

const patience = { timeout: 400_000 };
const cleanUp = new AsyncDisposableStack();
const registry = npmRegistry("SECRET-npm", { two: "module.exports = 2;", zero: "module.exports = 0;" });
const manifest = (...names: string[]) =>
  `${JSON.stringify({ scripts: { test: "node --test" }, dependencies: Object.fromEntries(names.map((name) => [name, "1.0.0"])) })}\n`;
let release: Release;
let api: Api;
let url: string;
let gitTree: string;

beforeAll(async () => {
  const filler = Array.from({ length: 4997 }, (_, n) => [`lib/${n % 100}/${n}.js`, `exports.n = ${n};\n`.repeat(100)]);
  const { path } = cleanUp.use(
    tempFolder({ ...patchRunning("").source.files, "package.json": manifest("two"), ...Object.fromEntries(filler) }),
  );
  git(path, "init", "-qb", "main");
  git(path, "add", "-A");
  git(path, "commit", "-qm", "Base");
  gitTree = git(path, "rev-parse", "HEAD^{tree}");
  const [gitHost, npmHost] = [
    await servedToPods(gitServer(path, "bot:SECRET-git"), cleanUp),
    await servedToPods(registry, cleanUp),
  ];
  url = `${gitHost}/.git`;

  const { install, apply } = cleanUp.use(await newNamespace("private"));
  const stringData = {
    GIT_CREDENTIALS: gitHost.replace("//", "//bot:SECRET-git@"),
    NPM_REGISTRY: `${npmHost}/npm/`,
    NPM_TOKEN: "SECRET-npm",
  };
  await apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "source" }, stringData });
  const ports = [gitHost, npmHost].map((origin) => ({ port: Number(new URL(origin).port) }));
  release = await install({
    tenants: { default: { sourceSecret: "source" } },
    source: { gitHosts: [gitHost] },
    networkPolicy: { privateEgress: [{ to: [{ ipBlock: { cidr: `${await ownAddress()}/32` } }], ports }] },
    toolchains: {
      small: {
        image: (await sharedRelease()).image,
        resources: { requests: { memory: "64Mi" }, limits: { memory: "300Mi" } },
      },
    },
  });
  api = await release.client();
}, patience.timeout);
afterAll(() => cleanUp.disposeAsync());

const fromGit = (code: string) =>
  patchRunning(code, { source: { git: { url, ref: "main" } }, setup: ["npm", "install"], test: ["npm", "test"] });
const statementOf = async (id: string) => JSON.parse(atob((await api.getReceipt(id)).payload));

it("verifies 5,000 private files over MCP, and the second patch skips the setup", patience, async () => {
  await using mcp = await connectMcp(httpTransport(`${release.url}/mcp`, await release.newKey()));
  async function verify(code: string) {
    const { id } = await mcp.call("verify_patch", fromGit(code));
    const run = await until(
      () => mcp.call("get_run", { runId: id }),
      ({ verdict }) => verdict,
      300_000,
    );
    const { subject, predicate } = await statementOf(id);
    expect(subject).toContainEqual({ name: "base", digest: expect.objectContaining({ gitTree }) });
    return { ...run, children: predicate.children, steps: predicate.children.map(({ node }) => node).toSorted() };
  }
  const first = await verify('console.log(process.env); return require("two");');
  expect(first).toMatchObject({ verdict: "PASSED", steps: ["fetch", "setup"] });
  const downloads = [...registry.served];
  expect(downloads).toContain("/npm/two/-/two-1.0.0.tgz");
  expect(await verify('return require("two") + 1;')).toMatchObject({ verdict: "FAILED", steps: ["fetch"] });
  expect(registry.served).toEqual(downloads);

  const runs = await Promise.all([first.id, ...first.children.map(({ runId }) => runId)].map((id) => api.getRun(id)));
  expect(new Set(runs.map(({ worker }) => worker)).size).toBe(3);
  for (const { id } of runs) {
    for (const { name } of await api.listArtifacts(id)) {
      const content = await buffer(api.readArtifact(id, name));
      expect((name.endsWith(".gz") ? gunzipSync(content) : content).includes("SECRET"), name).toBe(false);
    }
  }
});

it("installs a patch's new dependency only with setupAfterPatch", patience, async () => {
  const spec = fromGit('return require("two") + require("zero");');
  spec.patch += `--- a/package.json\n+++ b/package.json\n@@ -1 +1 @@\n-${manifest("two")}+${manifest("two", "zero")}`;
  const runs = await Promise.all(
    [false, true].map((setupAfterPatch) => api.submit({ verify: { ...spec, setupAfterPatch } }, { waitSeconds: 300 })),
  );
  expect(
    runs.map(({ verdict }) => verdict),
    runs[1].summary,
  ).toEqual(["FAILED", "PASSED"]);
});

it("gives another tenant neither the credentials nor what was fetched with them", patience, async () => {
  const run = await (await release.client("other")).submit({ verify: fromGit("") }, { waitSeconds: 300 });
  expect(run).toMatchObject({ verdict: "NOT_RUN", findings: [{ code: "SOURCE_UNAVAILABLE" }] });
});

it("runs the administrator's toolchain, within its container's memory", patience, async () => {
  const hog = "for (const held = []; ; ) held.push(Buffer.alloc(1e7, 1));";
  const run = await api.submit({ verify: patchRunning(hog, { toolchain: "small" }) }, { waitSeconds: 300 });
  expect(run).toMatchObject({
    verdict: "FAILED",
    worker: expect.stringMatching(/^verify-small-/),
    findings: [{ code: "MEMORY_LIMIT" }],
  });
});

// Last, as it takes the release's policies away. A cluster that is slow with them looks the same to a pod.
it("starts no code while its NetworkPolicy is late, and goes on when it comes", patience, async () => {
  const { visiting, visits } = await watchedServer(await sharedRelease(), cleanUp);
  const policies = JSON.parse(await release.kubectl(["get", "networkpolicies", "-o", "json"])).items;
  await release.kubectl(["delete", "networkpolicies", "--all"]);

  const { id } = await api.submit({ verify: { ...visiting, toolchain: "small" } });
  await until(
    () => api.getRun(id),
    ({ progress }) => progress?.message.includes("NetworkPolicy"),
  );
  const items = policies.map(({ metadata: { name }, spec }) => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name },
    spec,
  }));
  await release.apply({ apiVersion: "v1", kind: "List", items });
  expect((await api.getRun(id, { waitSeconds: 300 })).verdict).toBe("PASSED");
  expect(visits).toEqual([]);
});
