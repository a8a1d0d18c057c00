import { openPostgres } from "@runassay/mesh/db/postgres";
import { BlobsDefinition, ReceiptsDefinition } from "@runassay/mesh/generated/runassay/v1/evidence";
import { KnowledgeDefinition } from "@runassay/mesh/generated/runassay/v1/knowledge";
import { RunsDefinition } from "@runassay/mesh/generated/runassay/v1/runs";
import { Port, runService, ServiceConfig } from "@runassay/mesh/process";
import { connect } from "@runassay/mesh/rpc/client";
import * as z from "zod";
import { listen } from "./listen.ts";
import { readSettings } from "./settings.ts";
import { openEdgeTables } from "./tables.ts";

const Config = ServiceConfig.extend({
  RUNASSAY_PORT: Port.default(8080),
  RUNASSAY_PUBLIC_URL: z.url().optional(),
  RUNASSAY_DATABASE_URL: z.string(),
  RUNASSAY_ORCHESTRATOR: z.string(),
  RUNASSAY_EVIDENCE: z.string(),
  RUNASSAY_VECTORSTORE: z.string().default("dns:///vectorstore:9000"),
});

export function main(): Promise<void> {
  return runService("edge", Config, async ({ config, log, resources, stopping, readSecret }) => {
    const tlsFolder = config.RUNASSAY_TLS_DIR;
    const orchestrator = resources.use(
      connect({ service: "orchestrator", address: config.RUNASSAY_ORCHESTRATOR, tlsFolder }),
    );
    const evidence = resources.use(connect({ service: "evidence", address: config.RUNASSAY_EVIDENCE, tlsFolder }));
    const vectorstore = resources.use(
      connect({ service: "vectorstore", address: config.RUNASSAY_VECTORSTORE, tlsFolder }),
    );
    const backend = {
      knowledge: vectorstore.client(KnowledgeDefinition),
      runs: orchestrator.client(RunsDefinition),
      blobs: evidence.client(BlobsDefinition),
      receipts: evidence.client(ReceiptsDefinition),
    };
    const settings = readSettings(process.env);
    const db = await openEdgeTables(resources.use(await openPostgres(config.RUNASSAY_DATABASE_URL, log)));
    resources.use(
      await listen(
        { backend, db, settings, local: false, log, stopping, sessionKey: readSecret("session-key") },
        { host: config.RUNASSAY_LISTEN_HOST, port: config.RUNASSAY_PORT, publicUrl: config.RUNASSAY_PUBLIC_URL },
      ),
    );
  });
}
