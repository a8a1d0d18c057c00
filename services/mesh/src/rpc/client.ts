import { once } from "node:events";
import * as grpc from "@grpc/grpc-js";
import { limits } from "@runassay/core";
import { currentTraceparent } from "../telemetry/spans.ts";
import type { Call, Definition, Method, Service } from "./contract.ts";
import { clientCredentials } from "./tls.ts";
import { channelOptions, fromStatus, identityOf, wireMethod } from "./wire.ts";

export interface Peer {
  /** The service expected there, as its certificate names it. */
  service: string;
  /** A gRPC target, such as `dns:///host:9000`. */
  address: string;
  tlsFolder: string;
  /** An engine has no certificate of its own, and shows this instead. */
  token?: () => string;
}

export interface Channel extends Disposable {
  client<D extends Definition>(definition: D): Service<D>;
}

/** A call may take this long beyond the wait that it asks for. */
const answerMs = 40_000;
const streamMs = 900_000;

function waitMsOf(request: unknown): number {
  const asks = typeof request === "object" && request !== null && "waitSeconds" in request;
  return asks ? 1000 * Math.min(Number(request.waitSeconds ?? 0), limits.waitSeconds) : 0;
}

function cancelOn(signal: AbortSignal | undefined, call: grpc.Call): void {
  if (!signal) return;
  const cancel = (): void => call.cancel();
  signal.addEventListener("abort", cancel, { once: true });
  call.once("status", () => signal.removeEventListener("abort", cancel));
}

export function connect({ service, address, tlsFolder, token }: Peer): Channel {
  const client = new grpc.Client(address, clientCredentials(tlsFolder, !token), {
    ...channelOptions,
    "grpc.ssl_target_name_override": identityOf(service),
    "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
    // Otherwise it asks DNS for TXT records, which a sealed pod cannot.
    "grpc.service_config_disable_resolution": 1,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 2000,
  });
  // Connects now, so that the first call pays for no handshake.
  client.getChannel().getConnectivityState(true);

  function metadata(): grpc.Metadata {
    // A call waits out a restart of its peer, up to its deadline, instead of failing at once.
    const headers = new grpc.Metadata({ waitForReady: true });
    const traceparent = currentTraceparent();
    if (traceparent) headers.set("traceparent", traceparent);
    if (token) headers.set("token", token());
    return headers;
  }

  function stub(definition: Definition, method: Method): unknown {
    const { path, requestSerialize, responseDeserialize } = wireMethod(definition, method);
    const route = [path, requestSerialize, responseDeserialize] as const;
    const failure = (cause: unknown, signal?: AbortSignal): unknown =>
      signal?.aborted ? signal.reason : fromStatus(service, cause);

    function unary(request: unknown, { signal }: Call = {}): Promise<unknown> {
      return new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        const options = { deadline: Date.now() + answerMs + waitMsOf(request) };
        const call = client.makeUnaryRequest(...route, request, metadata(), options, (error, reply) =>
          error ? reject(failure(error, signal)) : resolve(reply),
        );
        cancelOn(signal, call);
      });
    }

    function upload(requests: AsyncIterable<unknown>, { signal }: Call = {}): Promise<unknown> {
      return new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        const answered = new AbortController();
        const options = { deadline: Date.now() + streamMs };
        const call = client.makeClientStreamRequest(...route, metadata(), options, (error, reply) => {
          if (error) reject(failure(error, signal));
          else resolve(reply);
          answered.abort();
        });
        cancelOn(signal, call);
        async function send(): Promise<void> {
          for await (const request of requests) {
            if (!call.write(request)) await once(call, "drain", { signal: answered.signal });
          }
          call.end();
        }
        send().catch((error: unknown) => {
          reject(error);
          call.cancel();
        });
      });
    }

    async function* download(request: unknown, { signal }: Call = {}): AsyncIterable<unknown> {
      signal?.throwIfAborted();
      const call = client.makeServerStreamRequest(...route, request, metadata(), { deadline: Date.now() + streamMs });
      cancelOn(signal, call);
      try {
        yield* call;
      } catch (error) {
        throw failure(error, signal);
      } finally {
        // Cancelling reports an error, which by now no one reads.
        call.on("error", () => undefined).cancel();
      }
    }

    if (method.requestStream) return upload;
    return method.responseStream ? download : unary;
  }

  return {
    client<D extends Definition>(definition: D) {
      const stubs = Object.entries(definition.methods).map(([name, method]) => [name, stub(definition, method)]);
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- each stub has its method's shape
      return Object.fromEntries(stubs) as Service<D>;
    },
    [Symbol.dispose]: () => client.close(),
  };
}
