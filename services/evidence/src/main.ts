import { repeat } from "@runassay/mesh";
import { openPostgres } from "@runassay/mesh/db/postgres";
import { BlobsDefinition, ReceiptsDefinition } from "@runassay/mesh/generated/runassay/v1/evidence";
import { RpcPorts, runService, ServiceConfig } from "@runassay/mesh/process";
import { offer, serveOffers } from "@runassay/mesh/rpc/server";
import * as z from "zod";
import { openEvidence } from "./index.ts";

const Config = ServiceConfig.extend({
  ...RpcPorts.shape,
  RUNASSAY_DATABASE_URL: z.string(),
  RUNASSAY_RETENTION_DAYS: z.coerce.number().min(0).default(0),
  RUNASSAY_S3_BUCKET: z.string().optional(),
  RUNASSAY_S3_PREFIX: z.string().default(""),
  RUNASSAY_S3_ENDPOINT: z.url().optional(),
});

export function main(): Promise<void> {
  return runService("evidence", Config, async (context) => {
    const { config, log, resources, readSecret, stopping: signal } = context;
    const { RUNASSAY_S3_BUCKET: bucket, RUNASSAY_S3_PREFIX: prefix, RUNASSAY_S3_ENDPOINT: endpoint } = config;
    const { blobs, receipts, expire } = await openEvidence({
      database: resources.use(await openPostgres(config.RUNASSAY_DATABASE_URL, log)),
      signingKey: readSecret("signing-key.pem"),
      grantKey: readSecret("grant-key"),
      bucket: bucket ? (await import("./bucket.ts")).bucketShelf({ bucket, prefix, endpoint }) : undefined,
    });
    const retentionMs = config.RUNASSAY_RETENTION_DAYS * 86_400_000;
    const tidy = (): Promise<void> => expire(retentionMs > 0 ? Date.now() - retentionMs : 0, signal);
    resources.use(repeat(tidy, { everyMs: 3_600_000, log, signal }));
    await serveOffers(context, {
      mesh: [
        offer(BlobsDefinition, blobs, ["edge", "orchestrator"]),
        offer(ReceiptsDefinition, receipts, ["edge", "orchestrator"]),
      ],
      engines: [offer(BlobsDefinition, blobs, ["engine"])],
    });
  });
}
