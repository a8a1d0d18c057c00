import { generateKeyPairSync, randomBytes } from "node:crypto";
import { tenantApi } from "@runassay/edge";
import { workPool, type Engines } from "@runassay/engines";
import { openEvidence } from "@runassay/evidence";
import { BlobsDefinition, ReceiptsDefinition } from "@runassay/mesh/generated/runassay/v1/evidence";
import { LeasesDefinition } from "@runassay/mesh/generated/runassay/v1/leases";
import { PoolsDefinition } from "@runassay/mesh/generated/runassay/v1/pools";
import { RunsDefinition } from "@runassay/mesh/generated/runassay/v1/runs";
import { openOrchestrator, type OrchestratorOptions } from "@runassay/orchestrator";
import { afterAll, beforeAll } from "vitest";
import { log, type Column } from "../../support/columns.ts";

export const pool = "verify-node";

/** The contract is the same for every kind; these runs are never really verified. */
export function spec(patch = "a patch", more = {}) {
  return { verify: { source: { files: { "a.js": "" } }, patch, test: ["node", "--test"], ...more } };
}

export function signingKey() {
  return generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
}

/** Keeps a column open for the tests of a `describe`. */
export function useColumn(open: () => Promise<Column>) {
  let column: Column;
  beforeAll(async () => void (column = await open()));
  afterAll(() => column[Symbol.asyncDispose]());
  return () => column;
}

/** Evidence and two orchestrators on a new record: callers reach one, engines the other. */
export async function openServices(column: Column, options: Partial<OrchestratorOptions> = {}) {
  const resources = new AsyncDisposableStack();
  const stop = new AbortController();
  const database = resources.use(await (await column.newRecord())());
  const keys = { grantKey: randomBytes(32), credentialKey: randomBytes(32) };
  const evidence = await openEvidence({ database, signingKey: signingKey(), ...keys });
  const faults = { signing: false };
  const signer = await column.reach(ReceiptsDefinition, evidence.receipts, "orchestrator");
  const receipts = {
    ...signer,
    sign: ((request) =>
      faults.signing ? Promise.reject(new Error("down")) : signer.sign(request)) as typeof signer.sign,
  };
  const replica = async () => {
    const bus = resources.use(await column.openBus());
    const shared = { database, bus, blobs: evidence.blobs, receipts, log, stopping: stop.signal, ...keys };
    return resources.use(await openOrchestrator({ ...shared, ...options, timing: { pollMs: 100, ...options.timing } }));
  };
  const [front, back] = [await replica(), await replica()];
  const backend = {
    runs: await column.reach(RunsDefinition, front.runs, "edge"),
    blobs: await column.reach(BlobsDefinition, evidence.blobs, "edge"),
    receipts: await column.reach(ReceiptsDefinition, evidence.receipts, "edge"),
  };
  const leases = await column.reach(LeasesDefinition, back.leases, "engine");
  const engineBlobs = await column.reach(BlobsDefinition, evidence.blobs, "engine");
  const working: Promise<void>[] = [];
  let workers = 0;
  return {
    database,
    backend,
    faults,
    leases,
    engineBlobs,
    pools: await column.reach(PoolsDefinition, front.pools, "operator"),
    oversight: front.oversight,
    api: tenantApi(backend, "acme"),
    stranger: tenantApi(backend, "other"),
    /** Takes the next run as a new worker. */
    async lease(worker = `pod-${workers++}`) {
      for (;;) {
        const [lease] = (await leases.acquire({ worker, pool })).leases;
        if (lease) return lease;
      }
    },
    /** Runs the real worker loop with the test's engine, as pods that are replaced when used up. */
    staff(
      engine: Awaited<ReturnType<NonNullable<Engines["verify"]>>>,
      { of = pool, stopping = stop.signal, ...more } = {},
    ) {
      const pods = async () => {
        while (!stopping.aborted) {
          const station = {
            name: `pod-${workers++}`,
            engines: { verify: async () => engine },
            leases,
            blobs: engineBlobs,
          };
          await workPool({ ...station, ...more, log, env: {}, stopping }, { pool: of, concurrency: 1, isPod: true });
        }
      };
      working.push(pods());
    },
    async [Symbol.asyncDispose]() {
      stop.abort();
      await Promise.all(working);
      await resources.disposeAsync();
    },
  };
}

export function finishRequest(lease: { runId: string; leaseId: string }, outcome = {}) {
  const passed = {
    phase: "Succeeded",
    verdict: "PASSED",
    summary: "ok",
    findings: [],
    result: null,
    subjects: [],
    conditions: {},
  };
  return {
    runId: lease.runId,
    leaseId: lease.leaseId,
    items: [],
    artifacts: [],
    progressJson: [],
    outcomeJson: JSON.stringify({ ...passed, ...outcome }),
  };
}
