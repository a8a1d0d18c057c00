import { randomBytes } from "node:crypto";
import { knowledgeApi } from "@runassay/edge/knowledge-api";
import type { Database } from "@runassay/mesh";
import { KnowledgeDefinition } from "@runassay/mesh/generated/runassay/v1/knowledge";
import { openVectorStore, type VectorStoreOptions } from "@runassay/vectorstore";
import type { Column } from "./columns.ts";

/** One process's vector store on a record, as the edge reaches it. */
export async function openStoreOn(
  column: Column,
  record: () => Promise<Database>,
  options: Pick<VectorStoreOptions, "env" | "steps">,
) {
  await using resources = new AsyncDisposableStack();
  const [database, grantKey] = [resources.use(await record()), randomBytes(32)];
  const store = resources.use(await openVectorStore({ database, grantKey, announce: console.error, ...options }));
  const knowledge = await column.reach(KnowledgeDefinition, store.knowledge, "edge");
  const open = resources.move();
  return {
    ...knowledgeApi(knowledge, "default"),
    database,
    grantKey,
    knowledge,
    as: (tenant: string) => knowledgeApi(knowledge, tenant),
    asEngine: () => column.reach(KnowledgeDefinition, store.knowledge, "engine"),
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
}
