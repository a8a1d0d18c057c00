import { generateKeyPairSync, randomBytes, randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { kindNamed, modelSettings, modelVariables } from "@runassay/core";
import type { Backend } from "@runassay/edge";
import { engines, workPool, type Engines } from "@runassay/engines";
import { openEvidence } from "@runassay/evidence";
import { createLocalBus, createLog, repeat, type Database, type Log } from "@runassay/mesh";
import { openSqlite } from "@runassay/mesh/db/sqlite";
import { openOrchestrator, type Orchestrator } from "@runassay/orchestrator";
import { databasePath, homeFolder, homeSecret } from "./home.ts";
import { lazyVectorStore } from "./vectorstore.ts";

/** Every service, in this process, on the local data folder. */
export interface LocalServices extends AsyncDisposable {
  home: string;
  database: Database;
  backend: Backend;
  orchestrator: Orchestrator;
  log: Log;
  /** Until disposed, takes over the given run, or any run, whose process has died. */
  adoptOrphans(runId?: string): AsyncDisposable;
}

export interface LocalOptions {
  env?: NodeJS.ProcessEnv;
  /** By default, warnings go to `runassay.log` in the data folder. */
  log?: Log;
  /** Lets held calls answer and hands back the runs in hand, ahead of disposal. */
  stopping?: AbortSignal;
  engines?: Engines;
  /** The process serves other clients than the one whose variables it has, so it lends runs no model key or address. */
  detached?: boolean;
}

function newSigningKey(): string {
  return generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
}

export async function openLocalServices(options: LocalOptions = {}): Promise<LocalServices> {
  const { env = process.env } = options;
  const home = homeFolder(env);
  const log = options.log ?? createLog("cli", env.RUNASSAY_LOG_LEVEL ?? "warn", join(home, "runassay.log"));
  const disposing = new AbortController();
  const stopping = AbortSignal.any([disposing.signal, ...(options.stopping ? [options.stopping] : [])]);
  setMaxListeners(0, stopping);

  await using resources = new AsyncDisposableStack();
  const database = resources.use(await openSqlite(databasePath(home)));
  // Grants never leave the process, so their key need not outlive it.
  const grantKey = randomBytes(32);
  const evidence = await openEvidence({
    database,
    grantKey,
    signingKey: homeSecret(home, "signing-key.pem", newSigningKey),
  });
  const { knowledge } = resources.use(lazyVectorStore({ home, grantKey, env, log }));

  const withheld = options.detached ? modelSettings(env) : {};
  const runEnv = Object.fromEntries(Object.entries(env).filter(([name]) => !(name in withheld)));

  const pools = new Map<string, Promise<void>>();
  function staff({ pool, kind }: { pool: string; kind: string }): void {
    if (pools.has(pool)) return;
    const station = {
      name: `local-${process.pid}`,
      engines: options.engines ?? engines,
      leases: orchestrator.leases,
      blobs: evidence.blobs,
      knowledge,
    };
    const concurrency = kindNamed(kind)?.concurrency ?? availableParallelism();
    pools.set(
      pool,
      workPool(
        { ...station, log, env: runEnv, stopping, cacheFolder: join(home, "cache") },
        { pool, concurrency, isPod: false },
      ),
    );
  }

  const orchestrator: Orchestrator = resources.use(
    await openOrchestrator({
      ...evidence,
      database,
      bus: createLocalBus(),
      log,
      stopping,
      grantKey,
      credentialKey: homeSecret(home, "credential-key"),
      credentialsFolder: join(home, "credentials"),
      modelVariables: modelVariables(runEnv),
      owner: { id: randomUUID(), onQueued: staff },
      // Other processes on the folder are heard of only by looking.
      timing: { pollMs: 300 },
    }),
  );
  resources.defer(async () => {
    disposing.abort();
    await Promise.all(pools.values());
  });
  const open = resources.move();
  return {
    home,
    database,
    log,
    orchestrator,
    adoptOrphans: (runId) => repeat(() => orchestrator.adopt(runId), { everyMs: 1000, log }),
    backend: { runs: orchestrator.runs, knowledge, ...evidence },
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
}
