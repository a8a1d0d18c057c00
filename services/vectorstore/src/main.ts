import { openPostgres } from "@runassay/mesh/db/postgres";
import { KnowledgeDefinition } from "@runassay/mesh/generated/runassay/v1/knowledge";
import { RpcPorts, runService, ServiceConfig } from "@runassay/mesh/process";
import { offer, serveOffers } from "@runassay/mesh/rpc/server";
import * as z from "zod";
import { openVectorStore } from "./index.ts";
import { openEmbedder } from "./settings.ts";

const Config = ServiceConfig.extend({ ...RpcPorts.shape, RUNASSAY_DATABASE_URL: z.string() });

export function main(): Promise<void> {
  return runService("vectorstore", Config, async (context) => {
    const { config, log, resources, readSecret } = context;
    const { knowledge } = resources.use(
      await openVectorStore({
        database: resources.use(await openPostgres(config.RUNASSAY_DATABASE_URL, log)),
        grantKey: readSecret("grant-key"),
        env: process.env,
        announce: (message) => log.info(message),
      }),
    );
    // The other calls believe the tenant that they are told, so an engine is not offered them.
    const searchOnly = { ...KnowledgeDefinition, methods: { search: KnowledgeDefinition.methods.search } };
    await serveOffers(context, {
      mesh: [offer(KnowledgeDefinition, knowledge, ["edge"])],
      engines: [offer(searchOnly, knowledge, ["engine"])],
    });
  });
}

/** Fetches the embedding runtime and model ahead of their first use, as the image's build does. */
export async function fetchModel(): Promise<void> {
  await using embedder = openEmbedder(process.env, console.error);
  await embedder?.embed(["ready"], "query");
}
