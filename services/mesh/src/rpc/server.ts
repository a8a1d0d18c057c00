import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import { RunassayError } from "@runassay/core";
import type * as z from "zod";
import type { RpcPorts, ServiceConfig, ServiceContext } from "../process.ts";
import { reportError, type Log } from "../telemetry/log.ts";
import { meter } from "../telemetry/meter.ts";
import { inSpan } from "../telemetry/spans.ts";
import type { Call, Caller, Definition, Method, Service } from "./contract.ts";
import { serverCredentials } from "./tls.ts";
import { channelOptions, identityOf, toStatus, wireMethod } from "./wire.ts";

type AnyHandler = (request: unknown, call: Call) => Promise<unknown> | AsyncIterable<unknown>;
type ServerCall = grpc.ServerDuplexStream<unknown, unknown> & { request?: unknown };

export interface Offer {
  definition: Definition;
  handlers: Record<string, AnyHandler>;
  callers: readonly string[];
}

/** Offers a service to the named services. The name `engine` stands for every caller without a certificate. */
export function offer<D extends Definition>(definition: D, service: Service<D>, callers: string[]): Offer {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- each handler gets what its own codec decoded
  return { definition, handlers: service as Record<string, AnyHandler>, callers };
}

function callerOf(call: ServerCall, callers: readonly string[]): Caller {
  const names = call.getAuthContext().sslPeerCertificate?.subjectaltname?.split(", ");
  if (!names && callers.includes("engine")) return { token: call.metadata.get("token")[0]?.toString() };
  const service = callers.find((name) => names?.includes(`DNS:${identityOf(name)}`));
  if (!service) throw new RunassayError("FORBIDDEN", `Only ${callers.join(" and ")} may call ${call.getPath()}.`);
  return { service };
}

function adapt(method: Method, handler: AnyHandler, callers: readonly string[], log: Log): grpc.UntypedHandleCall {
  async function answer(call: ServerCall, reply?: grpc.sendUnaryData<unknown>): Promise<void> {
    const abort = new AbortController();
    let answered = false;
    call.once("cancelled", () => answered || abort.abort());
    try {
      const request = method.requestStream ? call.iterator({ destroyOnReturn: false }) : call.request;
      const result = handler(request, { signal: abort.signal, caller: callerOf(call, callers) });
      if (Symbol.asyncIterator in result) {
        await pipeline(result, call, { end: false, signal: abort.signal });
        call.end();
      } else {
        const message = await result;
        answered = true;
        reply?.(null, message);
      }
    } catch (cause) {
      if (abort.signal.aborted) return;
      const failure = toStatus(reportError(log, cause));
      if (reply) reply(failure);
      else call.emit("error", failure);
    }
  }
  const calls = meter().createCounter("runassay_rpc_calls", { description: "Calls from other services." });
  return (call: ServerCall, reply?: grpc.sendUnaryData<unknown>) => {
    calls.add(1, { method: call.getPath() });
    // Calls outside any trace are idle polls, which would only be noise.
    const traceparent = call.metadata.get("traceparent")[0]?.toString();
    if (!traceparent) return void answer(call, reply);
    void inSpan(call.getPath().slice(1), { traceparent }, () => answer(call, reply));
  };
}

export interface RpcServer extends AsyncDisposable {
  port: number;
}

/** Serves over TLS. A port that admits `engine` asks for no client certificate; any other demands one. */
export async function serveRpc(
  offers: Offer[],
  { address, tlsFolder, log }: { address: string; tlsFolder: string; log: Log },
): Promise<RpcServer> {
  // No max_connection_age: after its GOAWAY, the next keepalive ping fails, and ends every call still held.
  const server = new grpc.Server(channelOptions);
  for (const { definition, handlers, callers } of offers) {
    for (const [name, method] of Object.entries(definition.methods)) {
      const handler = handlers[name];
      if (!handler) throw new Error(`${definition.fullName} lacks ${name}`);
      server.addService({ [name]: wireMethod(definition, method) }, { [name]: adapt(method, handler, callers, log) });
    }
  }
  const mutual = !offers.some(({ callers }) => callers.includes("engine"));
  const port = await promisify(server.bindAsync.bind(server))(address, serverCredentials(tlsFolder, mutual));
  return {
    port,
    async [Symbol.asyncDispose]() {
      const deadline = setTimeout(() => server.forceShutdown(), 10_000);
      await promisify(server.tryShutdown.bind(server))();
      clearTimeout(deadline);
    },
  };
}

/** Opens a service's two ports, the mesh's and the engines', until the service stops. */
export async function serveOffers(
  { config, log, resources }: ServiceContext<z.output<typeof ServiceConfig> & z.output<typeof RpcPorts>>,
  offers: { mesh: Offer[]; engines: Offer[] },
): Promise<void> {
  const on = (port: number): Parameters<typeof serveRpc>[1] => ({
    address: `${config.RUNASSAY_LISTEN_HOST}:${port}`,
    tlsFolder: config.RUNASSAY_TLS_DIR,
    log,
  });
  resources.use(await serveRpc(offers.mesh, on(config.RUNASSAY_MESH_PORT)));
  resources.use(await serveRpc(offers.engines, on(config.RUNASSAY_ENGINE_PORT)));
}
