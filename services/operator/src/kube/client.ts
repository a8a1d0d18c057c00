import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { Agent, request, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { KubeConfig } from "@kubernetes/client-node";
import { trustedJson } from "@runassay/mesh";

export class KubeError extends Error {
  override readonly name = "KubeError";
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Gives nothing where the API server refuses the call with one of these statuses. */
export async function unless<T>(statuses: number[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof KubeError && statuses.includes(error.status)) return undefined;
    throw error;
  }
}

export interface Kube {
  get<T>(path: string): Promise<T>;
  create<T>(path: string, body: object): Promise<T>;
  /** Conditional on the body's `resourceVersion`. */
  replace<T>(path: string, body: object): Promise<T>;
  merge<T>(path: string, patch: object): Promise<T>;
  /** Server-side, and in Helm's name, so that a later `helm install` meets no conflict. */
  apply<T>(path: string, body: object): Promise<T>;
  /** Deletes this very object: a later one of the same name stays. */
  remove(path: string, uid: string): Promise<void>;
  /** Opens a watch. It fails after `silenceMs` without a byte. */
  stream(path: string, options: { silenceMs: number; signal: AbortSignal }): Promise<IncomingMessage>;
}

interface Exchange {
  body?: object;
  contentType?: string;
  silenceMs?: number;
  signal?: AbortSignal;
}

const throttledTries = 4;

/** The pod's own service account. */
export function inCluster(): KubeConfig {
  const config = new KubeConfig();
  config.loadFromCluster();
  return config;
}

/** Lets a second's worth of calls through at once, and spaces out the rest. */
function pacer(perSecond: number): () => Promise<void> {
  let nextMs = -Infinity;
  return async () => {
    nextMs = Math.max(nextMs, performance.now() - 1000) + 1000 / perSecond;
    if (nextMs > performance.now()) await sleep(nextMs - performance.now());
  };
}

/**
 * A client with connections and a rate limit of its own. The library supplies addresses and
 * credentials only, because its typed calls drop fields and its informer stops at the first error.
 */
export function connectKube(config: KubeConfig, { perSecond = 300, timeoutMs = 30_000 } = {}): Kube {
  const agent = new Agent({ keepAlive: true });
  const pace = pacer(perSecond);
  const server = config.getCurrentCluster()?.server;
  let access: { options: RequestOptions; untilMs: number } | undefined;

  // Reading credentials touches the disk, and a projected token is good for far longer than this.
  async function credentials(): Promise<RequestOptions> {
    if (!access || access.untilMs < performance.now()) {
      const options: RequestOptions = { headers: {} };
      await config.applyToHTTPSOptions(options);
      access = { options, untilMs: performance.now() + 30_000 };
    }
    return access.options;
  }

  async function send(method: string, path: string, exchange: Exchange = {}): Promise<IncomingMessage> {
    const { body, contentType = "application/json", silenceMs = timeoutMs, signal } = exchange;
    const payload = body ? JSON.stringify(body) : "";
    for (let tries = 1; ; tries++) {
      await pace();
      const call = request(`${server}${path}`, { ...(await credentials()), agent, method, signal, timeout: silenceMs });
      call.setHeader("content-type", contentType).setHeader("user-agent", "runassay");
      call.on("timeout", () => call.destroy(new Error(`The API server was silent for ${silenceMs} ms.`)));
      // Left to itself, Node sends the body of a DELETE with no length.
      call.setHeader("content-length", Buffer.byteLength(payload));
      // A failure after the headers reaches the reader of the response.
      call.on("error", () => undefined).end(payload);
      const response: IncomingMessage = (await once(call, "response"))[0];
      const status = response.statusCode ?? 0;
      if (status < 300) return response;
      const answer = await text(response);
      if (status !== 429 || tries === throttledTries) {
        const isStatus = response.headers["content-type"] === "application/json";
        throw new KubeError(status, isStatus ? trustedJson<{ message: string }>(answer).message : answer);
      }
      await sleep(1000 * (Number(response.headers["retry-after"]) || 1), undefined, { signal });
    }
  }

  async function json<T>(method: string, path: string, exchange?: Exchange): Promise<T> {
    return trustedJson<T>(await text(await send(method, path, exchange)));
  }

  return {
    get: (path) => json("GET", path),
    create: (path, body) => json("POST", path, { body }),
    replace: (path, body) => json("PUT", path, { body }),
    merge: (path, body) => json("PATCH", path, { body, contentType: "application/merge-patch+json" }),
    apply: (path, body) =>
      json("PATCH", `${path}?fieldManager=helm&force=true`, { body, contentType: "application/apply-patch+yaml" }),
    async remove(path, uid) {
      const call = json("DELETE", `${path}?propagationPolicy=Background`, { body: { preconditions: { uid } } });
      await unless([404, 409], call);
    },
    stream: (path, options) => send("GET", path, options),
  };
}

/** A client for each of the operator's jobs, so that a burst of Runs delays neither pods nor the Lease's renewal. */
export function connectOperator(config: KubeConfig, perSecond?: number): Record<"lease" | "pods" | "runs", Kube> {
  return {
    lease: connectKube(config, { timeoutMs: 4000 }),
    pods: connectKube(config, { perSecond }),
    runs: connectKube(config, { perSecond }),
  };
}
