// These pass in each mode of the test cluster: TEST_CLUSTER_NETWORK_POLICY=off make cluster-down test-cluster
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import type { Api } from "@runassay/core";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { restricted, sharedRelease, uniqueName, until, type Release } from "../support/cluster.ts";
import { patchRunning, servedToPods } from "./own-servers.ts";

const isEnforced = process.env.TEST_CLUSTER_NETWORK_POLICY !== "off";
const cleanUp = new AsyncDisposableStack();
const visits: string[] = [];
let release: Release;
let api: Api;
let origin: string;

beforeAll(async () => {
  release = await sharedRelease();
  api = await release.client();
  origin = await servedToPods(
    createServer(({ url = "" }, response) => response.end(String(visits.push(url)))),
    cleanUp,
  );
  // The server's silence means something only if a pod without a policy gets through.
  const name = uniqueName("control");
  const container = {
    name,
    image: release.image,
    command: ["node", "-e", `fetch("${origin}/control")`],
    securityContext: restricted,
  };
  await release.apply({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name },
    spec: { restartPolicy: "Never", containers: [container] },
  });
  cleanUp.defer(async () => {
    await release.kubectl(["delete", "pod", name, "--wait=false"]);
  });
  await until(
    async () => visits,
    (seen) => seen.includes("/control"),
  );
});
afterAll(() => cleanUp.disposeAsync());

const verify = (spec) => api.submit({ verify: spec }, { waitSeconds: 110 });
const visit = () =>
  `console.log("visit:", await fetch("${origin}/patch", { signal: AbortSignal.timeout(2000) }).then(() => "reached", (error) => error.name));`;
async function logsOf({ id }) {
  const logs = (await api.listArtifacts(id)).filter(({ name }) => name.startsWith("logs/"));
  return (await Promise.all(logs.map(({ name }) => text(api.readArtifact(id, name))))).join("");
}

describe.runIf(isEnforced)("where policies are enforced, at once or late", () => {
  it("keeps a patch from a server that other pods reach, in warm pods and in those started for it", async () => {
    for (const run of await Promise.all([1, 2, 3, 4].map(() => verify(patchRunning(visit()))))) {
      expect(run.verdict, run.summary).toBe("PASSED");
      expect(await logsOf(run)).toContain("visit: TimeoutError");
    }
    expect(visits).toEqual(["/control"]);
  });

  it("keeps a patch from the agent's token and processes", async () => {
    const token = "/var/run/runassay/token";
    const isWarm = ({ status }) => status.containerStatuses?.every(({ state }) => state.running);
    const pods = await until(
      () => release.podsOf("engine"),
      (all) => all.some(isWarm),
    );
    expect(await release.kubectl(["exec", pods.find(isWarm).metadata.name, "--", "head", "-c3", token])).toBe("eyJ");
    const search = `cat ${token} /proc/*/root${token} /proc/*/environ /proc/*/cmdline; grep -rsh 'e[y]J' /run /runassay/tools /sandbox /tmp /dev/shm; echo searched`;
    const run = await verify(
      patchRunning(
        `console.log(require("child_process").execSync(${JSON.stringify(search)}, { stdio: "pipe" }).toString());`,
      ),
    );
    const logs = await logsOf(run);
    expect(logs).toContain("supervisor.sh");
    expect(logs).not.toMatch(/eyJ|RUNASSAY_POOL|runassay\0service/);
  });

  it("starts each run of the tests without the processes and files of the last", async () => {
    const places = "/tmp/left /dev/shm/left /sandbox/left $HOME/left left";
    const script = `for place in ${places}; do [ -e $place ] && exit 9; touch $place || exit 8; done
      grep -qs 'sleep.100[0]' /proc/[0-9]*/cmdline && exit 7; setsid sleep $((1000)) & node --test`;
    const run = await verify(patchRunning("", { test: ["sh", "-c", script], env: { FRESH: uniqueName("base") } }));
    expect(run).toMatchObject({
      verdict: "PASSED",
      result: { runs: [{ ending: "exit 1", cached: false }, { ending: "exit 0" }] },
    });
  });
});

it.runIf(!isEnforced)("starts no code where policies are ignored", async () => {
  const run = await verify(patchRunning(visit()));
  expect(run).toMatchObject({
    verdict: "NOT_RUN",
    result: null,
    findings: [{ code: "NETWORK_NOT_SEALED", message: expect.stringContaining("NetworkPolicy support") }],
  });
  expect([await logsOf(run), visits]).toEqual(["", ["/control"]]);
});
