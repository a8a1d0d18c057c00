import { jsonVariable } from "@runassay/mesh";
import { openNatsBus } from "@runassay/mesh/bus/nats";
import { openPostgres } from "@runassay/mesh/db/postgres";
import { BlobsDefinition, ReceiptsDefinition } from "@runassay/mesh/generated/runassay/v1/evidence";
import { LeasesDefinition } from "@runassay/mesh/generated/runassay/v1/leases";
import { OversightDefinition } from "@runassay/mesh/generated/runassay/v1/oversight";
import { PoolsDefinition } from "@runassay/mesh/generated/runassay/v1/pools";
import { RunsDefinition } from "@runassay/mesh/generated/runassay/v1/runs";
import { Port, RpcPorts, runService, ServiceConfig } from "@runassay/mesh/process";
import { connect } from "@runassay/mesh/rpc/client";
import { offer, serveOffers } from "@runassay/mesh/rpc/server";
import { otlpTracesUrl } from "@runassay/mesh/telemetry/tracing";
import * as z from "zod";
import { Caps } from "./caps.ts";
import { openOrchestrator } from "./index.ts";
import { listenForProbes } from "./seal-probe.ts";
import { guardLeases } from "./worker-guard.ts";

const Config = ServiceConfig.extend({
  ...RpcPorts.shape,
  RUNASSAY_DATABASE_URL: z.string(),
  RUNASSAY_NATS_URL: z.string(),
  RUNASSAY_NATS_TOKEN: z.string().optional(),
  RUNASSAY_EVIDENCE: z.string(),
  RUNASSAY_WORKER_SUBJECT: z.string(),
  RUNASSAY_WORKER_JWKS_URL: z.url().default("https://kubernetes.default.svc/openid/v1/jwks"),
  RUNASSAY_API_TOKEN_FILE: z.string().default("/var/run/secrets/kubernetes.io/serviceaccount/token"),
  RUNASSAY_CREDENTIALS_DIR: z.string().default("/etc/runassay/credentials"),
  RUNASSAY_PROBE_PORT: Port.default(9002),
  RUNASSAY_CAPS: jsonVariable(Caps).optional(),
  RUNASSAY_QUEUE_TIMEOUT_SECONDS: z.coerce.number().positive().default(3600),
});

/** An answer that takes longer than a lease comes too late, and its connection is better replaced. */
const databaseAnswerMs = 20_000;

export function main(): Promise<void> {
  return runService("orchestrator", Config, async (context) => {
    const { config, log, resources, stopping, readSecret } = context;
    const evidence = resources.use(
      connect({ service: "evidence", address: config.RUNASSAY_EVIDENCE, tlsFolder: config.RUNASSAY_TLS_DIR }),
    );
    const { runs, leases, pools, oversight } = resources.use(
      await openOrchestrator({
        database: resources.use(await openPostgres(config.RUNASSAY_DATABASE_URL, log, databaseAnswerMs)),
        bus: resources.use(openNatsBus({ url: config.RUNASSAY_NATS_URL, token: config.RUNASSAY_NATS_TOKEN, log })),
        blobs: evidence.client(BlobsDefinition),
        receipts: evidence.client(ReceiptsDefinition),
        grantKey: readSecret("grant-key"),
        credentialKey: readSecret("credential-key"),
        credentialsFolder: config.RUNASSAY_CREDENTIALS_DIR,
        otlpUrl: otlpTracesUrl(process.env),
        caps: config.RUNASSAY_CAPS,
        timing: { queueMs: 1000 * config.RUNASSAY_QUEUE_TIMEOUT_SECONDS },
        log,
        stopping,
      }),
    );
    const guarded = guardLeases(leases, {
      subject: config.RUNASSAY_WORKER_SUBJECT,
      jwksUrl: config.RUNASSAY_WORKER_JWKS_URL,
      ownTokenFile: config.RUNASSAY_API_TOKEN_FILE,
    });
    // It opens first and closes last, so that it answers whenever the engines' port does.
    resources.use(await listenForProbes(config.RUNASSAY_LISTEN_HOST, config.RUNASSAY_PROBE_PORT));
    await serveOffers(context, {
      mesh: [
        offer(RunsDefinition, runs, ["edge", "operator"]),
        offer(PoolsDefinition, pools, ["operator"]),
        offer(OversightDefinition, oversight, ["operator"]),
      ],
      engines: [offer(LeasesDefinition, guarded, ["engine"])],
    });
  });
}
