import { isErrorCode, providerHeaders, RunassayError, type Api } from "@runassay/core";
import * as z from "zod";

const Problem = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

type Query = Record<string, string | number | undefined>;

export interface ClientOptions {
  url: string;
  key?: string | undefined;
}

async function failureOf(response: Response, url: string): Promise<RunassayError> {
  const problem = Problem.safeParse(await response.json().catch(() => undefined)).data?.error;
  if (isErrorCode(problem?.code)) return new RunassayError(problem.code, problem.message);
  const message = `${url} answered ${response.status} ${response.statusText}, and not as runassay does.`;
  return new RunassayError(response.status >= 500 ? "UNAVAILABLE" : "INVALID_INPUT", message);
}

/** The REST interface, as an Api. */
export function createClient({ url, key }: ClientOptions): Api {
  const base = url.replace(/\/+(mcp\/*)?$/, "");

  async function send(path: string, query: Query = {}, init: RequestInit = {}): Promise<Response> {
    const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    const headers = new Headers(init.headers);
    if (key) headers.set("authorization", `Bearer ${key}`);
    const response = await fetch(`${base}/v1/${path}?${new URLSearchParams(given).toString()}`, {
      ...init,
      headers,
    }).catch((cause: unknown) => {
      init.signal?.throwIfAborted();
      const reason = cause instanceof Error && cause.cause instanceof Error ? cause.cause : cause;
      throw new RunassayError("UNAVAILABLE", `Could not reach ${base}: ${String(reason)}`, { cause });
    });
    if (!response.ok) throw await failureOf(response, base);
    return response;
  }

  async function json<Reply>(...request: Parameters<typeof send>): Promise<Reply> {
    return JSON.parse(await (await send(...request)).text());
  }

  async function listed<Entry>(field: string, ...request: Parameters<typeof send>): Promise<Entry[]> {
    return (await json<Record<string, Entry[]>>(...request))[field] ?? [];
  }

  const run = (id: string): string => `runs/${encodeURIComponent(id)}`;
  return {
    submit(spec, { idempotencyKey, credentials, waitSeconds, signal } = {}) {
      const headers = {
        "content-type": "application/json",
        ...providerHeaders(credentials),
        ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
      };
      return json("runs", { wait: waitSeconds }, { method: "POST", headers, body: JSON.stringify(spec), signal });
    },
    getRun: (id, { waitSeconds, signal } = {}) => json(run(id), { wait: waitSeconds }, { signal }),
    listRuns: (filter) => json("runs", { ...filter }),
    cancelRun: (id) => json(`${run(id)}/cancel`, {}, { method: "POST" }),
    listEvents: (id, { after, waitSeconds, signal } = {}) =>
      listed("events", `${run(id)}/events`, { after, wait: waitSeconds }, { signal }),
    listArtifacts: (id) => listed("artifacts", `${run(id)}/artifacts`),
    async *readArtifact(id, name, range) {
      yield* (
        (await send(`${run(id)}/artifacts/${name.split("/").map(encodeURIComponent).join("/")}`, range)).body ?? []
      );
    },
    getReceipt: (id) => json(`${run(id)}/receipt`),
    listReceiptKeys: () => listed("keys", "receipt-keys"),
    uploadSource(archive) {
      const headers = { "content-type": "application/gzip" };
      return json("sources", {}, { method: "POST", headers, body: ReadableStream.from(archive), duplex: "half" });
    },
  };
}
