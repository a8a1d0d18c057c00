// A release of its own with two replicas of each service, a warm pod of each kind, a mock model and a collection.
import { credentialsOfHeaders } from "@runassay/core";
import { createClient } from "@runassay/edge/client";
import { acmeFolder } from "../support/acme.ts";
import { runassay } from "../support/cli.ts";
import { releaseWithModel } from "../support/model-release.ts";
import { scriptedModel } from "./model.ts";

const warm = { minPods: 1 };
const values = {
  serviceDefaults: { replicas: 2 },
  // Pods above the need go soon, so that those left behind stand out.
  engineDefaults: { idleSeconds: 5 },
  // A second task pod takes over from a frozen one.
  engines: { task: { minPods: 2 }, ask: warm, atlas: warm, convex: warm, yamada: warm },
  toolchains: { node: { verify: { minPods: 1, maxPods: 4 } } },
};

export async function setStage(cleanUp: AsyncDisposableStack, prefix: string, ...changes: object[]) {
  const model = scriptedModel();
  const { release, mock, boundKey } = await releaseWithModel(cleanUp, prefix, model.script, values, ...changes);
  // The mock keeps each request, and nothing here reads them.
  mock.script = (request) => model.script(mock.requests.pop() ?? request);
  const key = await release.newKey();
  const env = { RUNASSAY_URL: release.url, RUNASSAY_API_KEY: key };
  const ingested = await runassay(["ingest", "--collection", "acme", acmeFolder], { env });
  if (ingested.status !== 0) throw new Error(ingested.stderr);
  return {
    release,
    model,
    api: createClient({ url: release.url, key }),
    /** Runs from REST bring the caller's key; Run resources use the tenant's. */
    credentials: credentialsOfHeaders(new Headers(mock.headers)),
    modelKeys: [mock.key, boundKey],
  };
}
export type Stage = Awaited<ReturnType<typeof setStage>>;

/** For a script: removes the release after the work, or at an interrupt. */
export async function withStage(prefix: string, changes: object[], work: (stage: Stage) => Promise<void>) {
  await using cleanUp = new AsyncDisposableStack();
  for (const name of ["SIGINT", "SIGTERM"]) {
    process.once(name, () => void cleanUp.disposeAsync().finally(() => process.exit(130)));
  }
  await work(await setStage(cleanUp, prefix, ...changes));
}
