import { once } from "node:events";
import type { Server } from "node:http";
import { parseInput } from "@runassay/core";
import { callerOfKey } from "@runassay/edge/accounts/callers";
import { signInLink } from "@runassay/edge/accounts/sessions";
import { localUser } from "@runassay/edge/accounts/users";
import { listen } from "@runassay/edge/listen";
import { readSettings } from "@runassay/edge/settings";
import { openEdgeTables } from "@runassay/edge/tables";
import { createLog, repeat } from "@runassay/mesh";
import { Port, ProcessConfig, stopSignal } from "@runassay/mesh/process";
import { startTracing } from "@runassay/mesh/telemetry/tracing";
import * as z from "zod";
import { bridgeKey } from "../local/bridge-key.ts";
import { homeSecret } from "../local/home.ts";
import { leaveServerNote } from "../local/server-note.ts";
import { openLocalServices, type LocalServices } from "../local/services.ts";
import { print, type GlobalOptions } from "../output.ts";

/** Calls `stop` once there has been no request and no unfinished run for the given time. */
function whenIdle(
  { orchestrator, log }: LocalServices,
  server: Server,
  seconds: number,
  stop: () => void,
): AsyncDisposable {
  let busyAt = Date.now();
  server.on("request", () => (busyAt = Date.now()));
  async function look(): Promise<void> {
    if ((await orchestrator.pools.getDemand({})).pools.length > 0) busyAt = Date.now();
    if (Date.now() - busyAt > 1000 * seconds) stop();
  }
  return repeat(look, { everyMs: 1000, log });
}

export async function serve(options: GlobalOptions & { port: number; idleExit?: number }): Promise<void> {
  const port = parseInput(Port, options.port, "--port");
  const config = parseInput(ProcessConfig.extend({ RUNASSAY_PUBLIC_URL: z.url().optional() }), process.env);
  const log = createLog("serve", config.RUNASSAY_LOG_LEVEL);
  // Only this machine can call, and its own batches should meet no limit.
  const settings = readSettings({ RUNASSAY_REQUESTS_PER_MINUTE: "1000000", ...process.env });
  const idle = new AbortController();
  const stopping = AbortSignal.any([stopSignal(), idle.signal]);
  await using _tracing = await startTracing("serve", process.env);
  const detached = options.idleExit !== undefined;
  await using local = await openLocalServices({ log, stopping, detached });
  const { home, backend, database } = local;

  const db = await openEdgeTables(database);
  const key = await bridgeKey(home, db);
  const bridgeKeyId = (await callerOfKey(db, key))?.name;
  await using edge = await listen(
    { backend, db, settings, local: true, bridgeKeyId, log, stopping, sessionKey: homeSecret(home, "session-key") },
    { host: "127.0.0.1", port, publicUrl: config.RUNASSAY_PUBLIC_URL },
  );
  using _note = leaveServerNote(home, { url: edge.direct, publicUrl: edge.url, key, detached });
  await using _adopting = local.adoptOrphans();
  await using _idling = options.idleExit
    ? whenIdle(local, edge.server, options.idleExit, () => idle.abort())
    : undefined;

  const { url } = edge;
  const signInUrl = await signInLink(db, await localUser(db), url);
  print(
    options,
    { url, signInUrl },
    () => `Serving ${url}/mcp and ${url}/v1. For a key: runassay keys create\nOpen the console: ${signInUrl}`,
  );
  if (!stopping.aborted) await once(stopping, "abort");
}
