// What the writer of a format's fixture and its test share: every service, on either kind of store.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openLocalServices } from "@runassay/cli/local/services";
import { modelVariables } from "@runassay/core";
import { engines, workPool } from "@runassay/engines";
import { openEvidence } from "@runassay/evidence";
import { createLocalBus } from "@runassay/mesh";
import { openPostgres } from "@runassay/mesh/db/postgres";
import { openOrchestrator } from "@runassay/orchestrator";
import { openVectorStore } from "@runassay/vectorstore";
import { acmeModel } from "../../support/acme.ts";
import { log } from "../../support/columns.ts";
import { startEmbeddings, wordVector } from "../../support/embeddings.ts";
import { repository } from "../../support/folders.ts";
import { startMockProvider } from "../../support/mock-provider.ts";

export const formatsFolder = join(repository, "test/fixtures/formats");
export const sqliteFiles = ["runassay", "knowledge"];
export const callerKey = "fixture-only-model-key";

export async function startModels() {
  const chat = await startMockProvider((request) => (request.body.tools ? acmeModel(request) : "Answer: 41"));
  const embeddings = await startEmbeddings((text) => wordVector(text, 16));
  return {
    chat,
    env: { ...chat.env, ...embeddings.env },
    async [Symbol.asyncDispose]() {
      await Promise.all([chat[Symbol.asyncDispose](), embeddings[Symbol.asyncDispose]()]);
    },
  };
}

interface Place {
  /** A data folder. On Postgres, only its secrets are used. */
  home: string;
  postgresUrl?: string;
  env: Record<string, string>;
}

/** With `working` false, what is submitted stays queued. */
export async function openStore({ home, postgresUrl, ...place }: Place, { working = true } = {}) {
  const resources = new AsyncDisposableStack();
  const stop = new AbortController();
  const env = { ...process.env, ...place.env, RUNASSAY_HOME: home };
  const idle = working ? stop.signal : AbortSignal.abort();
  const workers: Promise<void>[] = [];
  async function close() {
    stop.abort();
    await Promise.all(workers);
    await resources.disposeAsync();
  }

  if (!postgresUrl) {
    const local = resources.use(await openLocalServices({ env, log, stopping: idle }));
    const adopt = () => void resources.use(local.adoptOrphans());
    return { backend: local.backend, database: local.database, resume: adopt, [Symbol.asyncDispose]: close };
  }

  const secret = (name: string) => readFileSync(join(home, "secrets", name));
  const database = resources.use(await openPostgres(postgresUrl, log));
  const shared = { database, grantKey: randomBytes(32), log };
  const evidence = await openEvidence({ ...shared, signingKey: secret("signing-key.pem") });
  const { knowledge } = resources.use(await openVectorStore({ ...shared, env, announce: console.error }));
  const { runs, leases, oversight } = resources.use(
    await openOrchestrator({
      ...shared,
      ...evidence,
      bus: createLocalBus(),
      stopping: stop.signal,
      credentialKey: secret("credential-key"),
      modelVariables: modelVariables(env),
    }),
  );
  function resume() {
    for (const pool of ["verify-node", "task", "ask", "atlas", "yamada"]) {
      const station = { name: `fixture-${pool}`, engines, leases, blobs: evidence.blobs, knowledge, log, env };
      const cacheFolder = join(home, "cache");
      workers.push(workPool({ ...station, cacheFolder, stopping: idle }, { pool, concurrency: 1, isPod: false }));
    }
  }
  return { backend: { runs, knowledge, ...evidence }, database, oversight, resume, [Symbol.asyncDispose]: close };
}
