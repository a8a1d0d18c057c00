import { once, setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { parseInput } from "@runassay/core";
import * as z from "zod";
import { createLog, type Log } from "./telemetry/log.ts";
import { startTracing } from "./telemetry/tracing.ts";

export const Port = z.coerce.number().int().min(0).max(65_535);

/** The variables that every process in a cluster reads. A service extends them with its own. */
export const ProcessConfig = z.object({
  RUNASSAY_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  RUNASSAY_TLS_DIR: z.string().default("/etc/runassay/tls"),
});

export const ServiceConfig = ProcessConfig.extend({
  RUNASSAY_LISTEN_HOST: z.string().default("0.0.0.0"),
  RUNASSAY_HEALTH_PORT: Port.default(8081),
  RUNASSAY_SECRETS_DIR: z.string().default("/etc/runassay/secrets"),
});

export const RpcPorts = z.object({
  RUNASSAY_MESH_PORT: Port.default(9000),
  RUNASSAY_ENGINE_PORT: Port.default(9001),
});

export interface ServiceContext<Config> {
  config: Config;
  log: Log;
  /** What is added here is released in reverse order when the service stops. */
  resources: AsyncDisposableStack;
  /** Aborts when the service is asked to stop, so that held calls can answer. */
  stopping: AbortSignal;
  readSecret: (name: string) => Buffer;
}

/** Aborts on SIGTERM or SIGINT. A second one ends the process at once. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  // Every held call listens to it.
  setMaxListeners(0, stop.signal);
  for (const name of ["SIGTERM", "SIGINT"]) process.once(name, () => stop.abort());
  return stop.signal;
}

/** Runs a service until it is asked to stop. `/healthz` and `/metrics` always answer; `/readyz` does from `start` to the stop. */
export async function runService<Schema extends z.ZodType<z.output<typeof ServiceConfig>>>(
  name: string,
  schema: Schema,
  start: (context: ServiceContext<z.output<Schema>>) => Promise<void>,
): Promise<void> {
  const config = parseInput(schema, process.env);
  const log = createLog(name, config.RUNASSAY_LOG_LEVEL);
  const stopping = stopSignal();
  let started = false;
  await using resources = new AsyncDisposableStack();
  // Engine pods load this file too, and have no metrics to serve.
  const metrics = (await import("./telemetry/metrics.ts")).startMetrics();
  const health = createServer((request, response) => {
    if (request.url === "/metrics") return metrics(request, response);
    const well = request.url === "/healthz" || (request.url === "/readyz" && started && !stopping.aborted);
    response.writeHead(well ? 200 : 503, { connection: "close" }).end();
  });
  await once(resources.use(health).listen(config.RUNASSAY_HEALTH_PORT, config.RUNASSAY_LISTEN_HOST), "listening");
  resources.use(await startTracing(name, process.env));
  const readSecret = (file: string): Buffer => readFileSync(join(config.RUNASSAY_SECRETS_DIR, file));
  await start({ config, log, resources, stopping, readSecret });
  started = true;
  log.info("started");
  if (!stopping.aborted) await once(stopping, "abort");
  log.info("stopping");
}
