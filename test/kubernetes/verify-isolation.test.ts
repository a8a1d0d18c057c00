// These also pass where policies take hold late: TEST_CLUSTER_NETWORK_POLICY=late make test-cluster
import { text } from "node:stream/consumers";
import { afterAll, expect, it } from "vitest";
import { sharedRelease, uniqueName } from "../support/cluster.ts";
import { patchRunning, watchedServer } from "./own-servers.ts";

const cleanUp = new AsyncDisposableStack();
afterAll(() => cleanUp.disposeAsync());
const release = await sharedRelease();
const api = await release.client();

const verify = (spec) => api.submit({ verify: spec }, { waitSeconds: 110 });
async function logsOf({ id }) {
  const logs = (await api.listArtifacts(id)).filter(({ name }) => name.startsWith("logs/"));
  return (await Promise.all(logs.map(({ name }) => text(api.readArtifact(id, name))))).join("");
}

it("keeps a patch from a server that other pods reach, in warm pods and in those started for it", async () => {
  const { visiting, visits } = await watchedServer(release, cleanUp);
  for (const run of await Promise.all([1, 2, 3, 4].map(() => verify(visiting)))) {
    expect(run.verdict, run.summary).toBe("PASSED");
    expect(await logsOf(run)).toContain("visit: TimeoutError");
  }
  expect(visits).toEqual([]);
});

it("keeps a patch from the agent's token and processes", async () => {
  const token = "/var/run/runassay/token";
  const isWarm = ({ status }) => status.containerStatuses?.every(({ state }) => state.running);
  async function tokenOfWarmPod() {
    const { metadata } = (await release.podsOf("engine")).find(isWarm);
    return release.kubectl(["exec", metadata.name, "--", "head", "-c3", token]);
  }
  // A pod that the last test used up may still show as running.
  await expect.poll(tokenOfWarmPod, { interval: 500 }).toBe("eyJ");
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
