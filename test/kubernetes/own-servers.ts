import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { kube } from "../support/cluster.ts";

/** This machine as pods see it. In the test cluster it is the node; with kind, set it to the Docker network's gateway. */
export async function ownAddress(): Promise<string> {
  const [node] = (await kube.get<any>("/api/v1/nodes")).items;
  return process.env.RUNASSAY_TEST_HOST ?? node.status.addresses.find(({ type }) => type === "InternalIP").address;
}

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
