import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { checkReceipt, parseInput, RunassayError } from "@runassay/core";
import { createClient } from "@runassay/edge/client";
import { trustedJson } from "@runassay/mesh";
import * as z from "zod";

const Config = z.object({
  RUNASSAY_EDGE_URL: z.url(),
  /** The host whose port 9002 is open to all, and which this pod's own policy does not let it reach. */
  RUNASSAY_PROBE_HOST: z.string(),
});

const verify = {
  source: {
    files: {
      "sum.js": "exports.sum = (a, b) => a - b;\n",
      "sum.test.js": `require("node:test")("adds", () => require("node:assert").equal(require("./sum.js").sum(1, 2), 3));\n`,
    },
  },
  patch: "--- a/sum.js\n+++ b/sum.js\n@@ -1 +1 @@\n-exports.sum = (a, b) => a - b;\n+exports.sum = (a, b) => a + b;\n",
  test: ["node", "--test"],
};

function fail(message: string): never {
  throw new RunassayError("UNAVAILABLE", message);
}

async function answers(host: string): Promise<boolean> {
  await using socket = connect(9002, host).on("error", () => undefined);
  return await once(socket, "connect", { signal: AbortSignal.timeout(2000) }).then(
    () => true,
    () => false,
  );
}

async function requireSeal(host: string): Promise<void> {
  // Some network plugins take a moment to apply a policy to a new pod.
  for (let tries = 0; tries < 20; tries++) {
    if (!(await answers(host))) return;
    await sleep(500);
  }
  fail(
    "NetworkPolicy is not enforced: this pod reached a port that its policy forbids, so verify runs would end NOT_RUN. " +
      "Keep networkPolicy.enabled on, use a network plugin that enforces policies (Calico, Cilium, or on EKS the " +
      "VPC CNI with enableNetworkPolicy), and remove any policy that allows all egress in this namespace.",
  );
}

/** `helm test`: a patch goes in through the edge, and a receipt that checks comes out. */
export async function main(): Promise<void> {
  const config = parseInput(Config, process.env);
  await requireSeal(config.RUNASSAY_PROBE_HOST);
  // The key is never shown or stored, so no one can use it afterwards.
  const created = execFileSync("runassay", ["keys", "create", "--tenant", "helm-test"], { encoding: "utf8" });
  const api = createClient({ url: config.RUNASSAY_EDGE_URL, key: trustedJson<{ key: string }>(created).key });
  const run = await api.submit({ verify }, { waitSeconds: 240 });
  if (run.verdict !== "PASSED") {
    await api.cancelRun(run.id);
    fail(`The test run ${run.id} did not pass: ${run.summary} See: kubectl get engines`);
  }
  const keys = (await api.listReceiptKeys()).map(({ publicKey }) => publicKey).join("\n");
  const { problem } = await checkReceipt(JSON.stringify(await api.getReceipt(run.id)), keys);
  if (problem) fail(`The receipt of run ${run.id} does not check: ${problem}`);
  console.log(`NetworkPolicy is enforced, run ${run.id} PASSED on ${run.worker}, and its receipt checks.`);
}
