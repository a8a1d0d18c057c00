import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { Label, parseInput } from "@runassay/core";
import { createLog } from "@runassay/mesh";
import { BlobsDefinition } from "@runassay/mesh/generated/runassay/v1/evidence";
import { KnowledgeDefinition } from "@runassay/mesh/generated/runassay/v1/knowledge";
import { LeasesDefinition } from "@runassay/mesh/generated/runassay/v1/leases";
import { ProcessConfig, stopSignal } from "@runassay/mesh/process";
import { connect } from "@runassay/mesh/rpc/client";
import { startTracing } from "@runassay/mesh/telemetry/tracing";
import * as z from "zod";
import { engines } from "./engines.ts";
import { isPod } from "./verify/workspace/site.ts";
import { sandboxStarted, warmPod } from "./verify/workspace/stage/pod.ts";
import { workPool } from "./worker/pool-loop.ts";
import { spanRelay } from "./worker/span-relay.ts";

const Config = ProcessConfig.extend({
  RUNASSAY_POOL: Label,
  RUNASSAY_CONCURRENCY: z.coerce.number().int().min(1).default(1),
  RUNASSAY_ORCHESTRATOR: z.string(),
  RUNASSAY_EVIDENCE: z.string(),
  RUNASSAY_VECTORSTORE: z.string().optional(),
  RUNASSAY_TOKEN_FILE: z.string().default("/var/run/runassay/token"),
});

/** An engine pod's process. */
export async function main(): Promise<void> {
  const config = parseInput(Config, process.env);
  const log = createLog("engine", config.RUNASSAY_LOG_LEVEL);
  // The kubelet rotates the token, so it is read each time.
  const peer = { tlsFolder: config.RUNASSAY_TLS_DIR, token: () => readFileSync(config.RUNASSAY_TOKEN_FILE, "utf8") };
  using orchestrator = connect({ ...peer, service: "orchestrator", address: config.RUNASSAY_ORCHESTRATOR });
  using evidence = connect({ ...peer, service: "evidence", address: config.RUNASSAY_EVIDENCE });
  const address = config.RUNASSAY_VECTORSTORE;
  using vectorstore = address ? connect({ ...peer, service: "vectorstore", address }) : undefined;
  const knowledge = vectorstore?.client(KnowledgeDefinition);
  const leases = orchestrator.client(LeasesDefinition);
  await using _tracing = await startTracing("engine", process.env, spanRelay(leases));
  const blobs = evidence.client(BlobsDefinition);
  const stopping = stopSignal();
  if (isPod(process.env)) await sandboxStarted(process.env, stopping);
  await using _sandbox = isPod(process.env) ? warmPod(process.env) : undefined;
  // A pool's name starts with its kind's. Loading that engine now keeps it off the first run's path.
  await Object.entries(engines).find(([kind]) => kind === config.RUNASSAY_POOL.split("-")[0])?.[1]();
  log.info({ pool: config.RUNASSAY_POOL }, "started");
  await workPool(
    { name: hostname(), engines, leases, blobs, knowledge, log, env: process.env, stopping },
    { pool: config.RUNASSAY_POOL, concurrency: config.RUNASSAY_CONCURRENCY, isPod: true },
  );
}
