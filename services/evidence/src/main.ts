import { openPostgres } from "@runassay/mesh/db/postgres";
import { BlobsDefinition, ReceiptsDefinition } from "@runassay/mesh/generated/runassay/v1/evidence";
import { RpcPorts, runService, ServiceConfig } from "@runassay/mesh/process";
import { offer, serveOffers } from "@runassay/mesh/rpc/server";
import * as z from "zod";
import { openEvidence } from "./index.ts";

const Config = ServiceConfig.extend({ ...RpcPorts.shape, RUNASSAY_DATABASE_URL: z.string() });

export function main(): Promise<void> {
  return runService("evidence", Config, async (context) => {
    const { config, log, resources, readSecret } = context;
    const { blobs, receipts } = await openEvidence({
      database: resources.use(await openPostgres(config.RUNASSAY_DATABASE_URL, log)),
      signingKey: readSecret("signing-key.pem"),
      grantKey: readSecret("grant-key"),
    });
    await serveOffers(context, {
      mesh: [
        offer(BlobsDefinition, blobs, ["edge", "orchestrator", "operator"]),
        offer(ReceiptsDefinition, receipts, ["edge", "orchestrator"]),
      ],
      engines: [offer(BlobsDefinition, blobs, ["engine"])],
    });
  });
}
