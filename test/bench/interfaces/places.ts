// Where the table's runs go: a release on the cluster or, without one, `runassay serve`.
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@runassay/edge/client";
import { createKey, startServer } from "../../support/cli.ts";
import { tempFolder } from "../../support/folders.ts";
import { cli, manifestOf, mcp, remotely, rest, type Door, type Server } from "./doors.ts";

export interface Place extends Server {
  doors: Record<string, Door>;
}

async function doorsOf(server: Server, resources: AsyncDisposableStack) {
  return { REST: rest(server), MCP: resources.use(await mcp(server)), CLI: cli(remotely(server)) };
}

/** `env` names the mock model and the mock embeddings. */
export async function served(env: Record<string, string>, resources: AsyncDisposableStack): Promise<Place> {
  const home = resources.use(tempFolder()).path;
  const key = await createKey(home);
  const { url } = resources.use(await startServer({ home, env }));
  return { url, key, doors: await doorsOf({ url, key }, resources) };
}

/** A release of the table's own, with one warm pod for each kind. */
export async function installed(env: Record<string, string>, resources: AsyncDisposableStack): Promise<Place> {
  const { condition, newNamespace, until } = await import("../../support/cluster.ts");
  const { apply, install } = resources.use(await newNamespace("table"));
  const { OPENAI_API_KEY, OPENAI_BASE_URL, RUNASSAY_EMBEDDING_URL: url, RUNASSAY_EMBEDDING_MODEL: model } = env;
  await apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "models" }, stringData: { OPENAI_API_KEY } });
  const [warm, calling] = [{ minPods: 1 }, { minPods: 1, env: { OPENAI_BASE_URL } }];
  const mocks = [OPENAI_BASE_URL, url].map((address) => new URL(address));
  const release = await install({
    tenants: { default: { modelSecret: "models" } },
    engines: { task: calling, ask: calling, atlas: warm, convex: warm, yamada: warm },
    toolchains: { node: { verify: warm } },
    knowledge: { embeddings: "openai", url, model },
    networkPolicy: {
      privateEgress: mocks.map(({ hostname, port }) => ({
        to: [{ ipBlock: { cidr: `${hostname}/32` } }],
        ports: [{ port: Number(port) }],
      })),
    },
  });
  const server = { url: release.url, key: await release.newKey() };
  const kubectl: Door = {
    async submit(spec) {
      const name = (await release.kubectl(["create", "-f", "-", "-o", "name"], manifestOf(spec))).trim();
      const waiting = ["wait", name, "--for=condition=Finished", "--timeout=120s", "-o", "jsonpath={.status.runId}"];
      const runId = await release.kubectl(waiting);
      return () => createClient(server).getRun(runId);
    },
  };

  let used: string[] = [];
  /** A verify pod serves one run, so the next waits for a new one. */
  async function newPod(kind: string) {
    if (kind !== "verify") return;
    const ready = async () =>
      (await release.list("pods", { labelSelector: "runassay.dev/engine=verify-node" }))
        .filter((pod) => condition(pod, "Ready")?.status === "True")
        .map(({ metadata }) => metadata.name as string);
    used = await until(ready, (names) => names.length > 0 && names.every((name) => !used.includes(name)));
    // A pod is ready as its agent starts, a moment before that asks for a lease.
    await sleep(500);
  }
  const doors = Object.entries({ ...(await doorsOf(server, resources)), kubectl });
  return { ...server, doors: Object.fromEntries(doors.map(([name, door]) => [name, { ...door, rest: newPod }])) };
}
