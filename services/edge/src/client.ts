// This runs in browsers too, so it uses nothing of Node's.
import {
  hasCode,
  isFinished,
  Phase,
  pollSeconds,
  providerHeaders,
  RunassayError,
  type Api,
  type Artifact,
  type Envelope,
  type Run,
  type RunFilter,
  type RunPage,
} from "@runassay/core";
import { accountApi, type AccountApi } from "./client-account.ts";
import { knowledgeClient } from "./client-knowledge.ts";
import { chunksOf, createTransport, withBody, type ClientOptions } from "./client-transport.ts";

export interface Client extends Api, AccountApi {
  getEvidence(id: string): Promise<{ run: Run; artifacts: Artifact[]; receipt: Envelope | null }>;
  /** Only reads: the run goes on, however the wait ends. */
  waitForRun(
    id: string,
    options?: { timeoutSeconds?: number; signal?: AbortSignal },
  ): Promise<{ run: Run; stopReason: "terminal" | "deadline" | "unsupported_status" }>;
  /** The list now, and again whenever it changes. */
  watchRuns(filter?: RunFilter & { signal?: AbortSignal }): AsyncIterable<RunPage>;
}

const resendAfterMs = [200, 1000];

async function about(id: string, reply: Promise<Run>): Promise<Run> {
  const run = await reply;
  if (run.id !== id) throw new RunassayError("CORRUPT_DATA", `Asked about run ${id}, the server answered of another.`);
  return run;
}

/** The REST interface, typed. A failure is a RunassayError. */
export function createClient(options: ClientOptions): Client {
  const transport = createTransport(options);
  const { send, json, listed } = transport;
  const run = (id: string): string => `runs/${encodeURIComponent(id)}`;

  const client: Client = {
    ...accountApi(transport),
    knowledge: knowledgeClient(transport),

    async submit(spec, { idempotencyKey, credentials, waitSeconds, signal } = {}) {
      // With a key, sending again can't make a second run. Pages on plain HTTP have no randomUUID.
      const key = idempotencyKey ?? crypto.getRandomValues(new BigUint64Array(2)).join("-");
      const request = withBody("POST", spec, { ...providerHeaders(credentials), "idempotency-key": key });
      for (let tries = 0; ; tries++) {
        try {
          return await json("runs", { wait: waitSeconds }, { ...request, signal });
        } catch (error) {
          if (!hasCode(error, "UNAVAILABLE") || tries === resendAfterMs.length) throw error;
          await new Promise((resolve) => setTimeout(resolve, resendAfterMs[tries]));
        }
      }
    },
    getRun: (id, { waitSeconds, signal } = {}) => about(id, json(run(id), { wait: waitSeconds }, { signal })),
    listRuns: (filter) => json("runs", { ...filter }),
    cancelRun: (id) => about(id, json(`${run(id)}/cancel`, {}, { method: "POST" })),
    listEvents: (id, { after, waitSeconds, signal } = {}) =>
      listed("events", `${run(id)}/events`, { after, wait: waitSeconds }, { signal }),
    listArtifacts: (id) => listed("artifacts", `${run(id)}/artifacts`),
    async *readArtifact(id, name, range) {
      yield* chunksOf(await send(`${run(id)}/artifacts/${name.split("/").map(encodeURIComponent).join("/")}`, range));
    },
    getReceipt: (id) => json(`${run(id)}/receipt`),
    getEvidence: (id) => json(`${run(id)}/evidence`),
    listReceiptKeys: () => listed("keys", "receipt-keys"),
    uploadSource(archive) {
      const chunks = archive[Symbol.asyncIterator]();
      const body = new ReadableStream({
        async pull(stream) {
          const next = await chunks.next();
          if (next.done) stream.close();
          else stream.enqueue(next.value);
        },
        async cancel() {
          await chunks.return?.();
        },
      });
      const request = {
        method: "POST",
        headers: { "content-type": "application/gzip" },
        body,
        duplex: "half" as const,
      };
      return json("sources", {}, request);
    },

    async waitForRun(id, { timeoutSeconds = Infinity, signal } = {}) {
      for (const deadline = Date.now() + 1000 * timeoutSeconds; ;) {
        const waitSeconds = Math.max(0, Math.min(pollSeconds, (deadline - Date.now()) / 1000));
        const seen = await client.getRun(id, { waitSeconds, signal });
        if (!Phase.safeParse(seen.phase).success) return { run: seen, stopReason: "unsupported_status" };
        if (isFinished(seen.phase)) return { run: seen, stopReason: "terminal" };
        if (Date.now() >= deadline) return { run: seen, stopReason: "deadline" };
      }
    },

    async *watchRuns({ signal, ...filter } = {}) {
      for (let seen: string | undefined; ;) {
        const query = { ...filter, seen, wait: pollSeconds };
        const { version, ...page }: RunPage & { version: string } = await json("feed", query, { signal });
        if (version !== seen) yield page;
        seen = version;
      }
    },
  };
  return client;
}
