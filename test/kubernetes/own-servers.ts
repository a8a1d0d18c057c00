import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { ownAddress, restricted, uniqueName, type Release } from "../support/cluster.ts";

/** Makes a server of the test's reachable from pods, and gives its origin. */
export async function servedToPods(server: Server, cleanUp: AsyncDisposableStack) {
  const host = await ownAddress();
  await once(cleanUp.use(server).listen(0, host), "listening");
  cleanUp.defer(() => server.closeAllConnections());
  return `http://${host}:${(server.address() as AddressInfo).port}`;
}

/** A spec whose patch fixes the one test, by bringing in this code. */
export function patchRunning(code: string, more = {}) {
  const test = `require("node:test")("is 2", async () => require("node:assert").equal(await require("./n.js")(), 2));\n`;
  const lines = `module.exports = async () => {\n${code}\nreturn 2;\n};`.split("\n").map((line) => `+${line}\n`);
  return {
    source: { files: { "n.js": "module.exports = () => 1;\n", "n.test.js": test } },
    patch: `--- a/n.js\n+++ b/n.js\n@@ -1 +1,${lines.length} @@\n-module.exports = () => 1;\n${lines.join("")}`,
    test: ["node", "--test"],
    ...more,
  };
}

/** A server, a spec whose patch calls it, and the calls that arrive. Its silence counts, as a pod without a policy got through. */
export async function watchedServer(release: Release, cleanUp: AsyncDisposableStack) {
  const visits: unknown[] = [];
  const server = createServer(({ url }, response) => response.end(url === "/control" ? "" : String(visits.push(url))));
  const origin = await servedToPods(server, cleanUp);
  const name = uniqueName("control");
  const command = ["node", "-e", `fetch("${origin}/control")`];
  const containers = [{ name, image: release.image, command, securityContext: restricted }];
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name }, spec: { restartPolicy: "Never", containers } };
  await Promise.all([once(server, "request"), release.apply(pod)]);
  await release.kubectl(["delete", "pod", name, "--wait=false"]);
  const visit = `await fetch("${origin}/patch", { signal: AbortSignal.timeout(2000) }).then(() => "reached", (error) => error.name)`;
  return { visiting: patchRunning(`console.log("visit:", ${visit});`), visits };
}
