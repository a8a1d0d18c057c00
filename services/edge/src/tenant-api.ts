import { hasCode, isFinished, RunassayError, type Api, type Run } from "@runassay/core";
import { putBlob, readBlob, trustedJson, type Blobs, type Knowledge, type Receipts, type Runs } from "@runassay/mesh";
import { knowledgeApi } from "./knowledge-api.ts";

/** The services behind the edge. */
export interface Backend {
  runs: Runs;
  blobs: Blobs;
  receipts: Receipts;
  knowledge: Knowledge;
}

/**
 * What REST, MCP and local commands all go through, so that they cannot differ. `host` is a local
 * command's say in how this machine runs its submissions, and `monthlyRuns` the quota of the tenant's plan.
 */
export function tenantApi(
  { runs, blobs, receipts, knowledge }: Backend,
  tenant: string,
  host?: unknown,
  monthlyRuns?: number,
): Api {
  const runOf = ({ runJson }: { runJson: string }): Run => trustedJson(runJson);
  const api: Api = {
    knowledge: knowledgeApi(knowledge, tenant),
    async submit(spec, { idempotencyKey, credentials, waitSeconds, signal } = {}) {
      const optional = { credentialsJson: JSON.stringify(credentials), hostJson: JSON.stringify(host) };
      return runOf(
        await runs.submit(
          { tenant, specJson: JSON.stringify(spec), idempotencyKey, waitSeconds, monthlyRuns, ...optional },
          { signal },
        ),
      );
    },
    getRun: async (runId, { waitSeconds, signal } = {}) =>
      runOf(await runs.get({ tenant, runId, waitSeconds }, { signal })),
    listRuns: async (filter) => trustedJson((await runs.list({ ...filter, tenant })).pageJson),
    cancelRun: async (runId) => runOf(await runs.cancel({ tenant, runId })),
    async listEvents(runId, { after, waitSeconds, signal } = {}) {
      return trustedJson((await runs.listEvents({ tenant, runId, after, waitSeconds }, { signal })).eventsJson);
    },
    listArtifacts: async (runId) => (await runs.listArtifacts({ tenant, runId })).artifacts,

    async *readArtifact(runId, name, range) {
      const { digest } = artifactNamed(await api.listArtifacts(runId), name);
      yield* readBlob(blobs, { tenant, digest, ...range });
    },

    async getReceipt(runId) {
      try {
        return trustedJson((await receipts.get({ tenant, runId })).envelopeJson);
      } catch (error) {
        if (!hasCode(error, "NOT_FOUND")) throw error;
        const { phase } = await api.getRun(runId);
        // It may have finished between the two calls.
        if (isFinished(phase)) return trustedJson((await receipts.get({ tenant, runId })).envelopeJson);
        throw new RunassayError("NOT_FOUND", `Run ${runId} is ${phase}. It gets its receipt when it finishes.`);
      }
    },
    listReceiptKeys: async () => (await receipts.listKeys({})).keys,

    async uploadSource(archive) {
      const { checkedArchive } = await import("@runassay/mesh/archive");
      return putBlob(blobs, { tenant, content: checkedArchive(archive) });
    },
  };
  return api;
}

export function artifactNamed<Named extends { name: string }>(artifacts: Named[], name: string): Named {
  const found = artifacts.find((artifact) => artifact.name === name);
  if (found) return found;
  const names =
    artifacts
      .slice(0, 20)
      .map((artifact) => artifact.name)
      .join(", ") || "none";
  throw new RunassayError(
    "NOT_FOUND",
    `The run has no artifact ${JSON.stringify(name.slice(0, 200))}. It has: ${names}.`,
  );
}
