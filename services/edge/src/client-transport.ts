import { causeOf, formatBytes, isErrorCode, limits, RunassayError } from "@runassay/core";
import * as z from "zod";

const Problem = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

/** The most that the services pass between them. */
const replyBytes = 4 * limits.specBytes;

export type Query = Record<string, string | number | undefined>;

export interface ClientOptions {
  /** The server's address. It must be HTTPS, unless it is on this machine or inside the cluster. */
  url: string;
  /** An API key or an OAuth access token. Without one, a page of the server's own uses its session. */
  key?: string | undefined;
  /** Lets the key travel unencrypted to any host. */
  allowHttp?: boolean | undefined;
}

export interface Transport {
  send: (path: string, query?: Query, init?: RequestInit) => Promise<Response>;
  json: <Reply>(path: string, query?: Query, init?: RequestInit) => Promise<Reply>;
  /** The list that a reply holds in one field. */
  listed: <Entry>(field: string, path: string, query?: Query, init?: RequestInit) => Promise<Entry[]>;
}

const nearby = /^(127(\.\d+){3}|\[::1\]|[\w-]+|.+\.(localhost|svc|svc\.cluster\.local))$/;

/** Checks a server's address and key, and gives the address without `/mcp`. No message repeats either: both may hold a secret. */
export function serverAddress({ url, key, allowHttp }: ClientOptions, name = "url"): string {
  const refusal = (problem: string): RunassayError => new RunassayError("INVALID_INPUT", problem);
  const parsed = URL.parse(url.trim());
  if (!parsed || !/^https?:$/.test(parsed.protocol)) {
    throw refusal(`${name} must be an address such as https://runassay.example.com.`);
  }
  if (parsed.username || parsed.password) throw refusal(`${name} must hold no user name or password.`);
  if (key && /[^!-~]/.test(key)) throw refusal("The API key holds a space or a character that no key has.");
  if (key && parsed.protocol === "http:" && !allowHttp && !nearby.test(parsed.hostname)) {
    throw refusal(`${name} is not HTTPS, so the key would travel in the clear. RUNASSAY_ALLOW_HTTP=1 accepts that.`);
  }
  return parsed.origin + parsed.pathname.replace(/\/+(mcp\/*)?$/, "");
}

/** A body's chunks, also in browsers whose streams can't be iterated. */
export async function* chunksOf({ body }: Response): AsyncIterable<Uint8Array> {
  const reader = body?.getReader();
  try {
    for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) yield read.value;
  } finally {
    await reader?.cancel().catch(() => undefined);
  }
}

async function jsonOf(response: Response): Promise<string> {
  const decoder = new TextDecoder();
  let [text, bytes] = ["", 0];
  for await (const chunk of chunksOf(response)) {
    bytes += chunk.length;
    if (bytes > replyBytes) throw new RunassayError("TOO_LARGE", `The reply is over ${formatBytes(replyBytes)}.`);
    text += decoder.decode(chunk, { stream: true });
  }
  return text;
}

export async function failureOf(response: Response, base: string): Promise<RunassayError> {
  const body = await jsonOf(response)
    .then(JSON.parse)
    .catch(() => undefined);
  const problem = Problem.safeParse(body).data?.error;
  if (isErrorCode(problem?.code)) return new RunassayError(problem.code, problem.message);
  const message = `${base} answered ${response.status} ${response.statusText}, and not as runassay does.`;
  return new RunassayError(response.status >= 500 ? "UNAVAILABLE" : "INVALID_INPUT", message);
}

export function unreachable(base: string, cause: unknown): RunassayError {
  if (cause instanceof RunassayError) return cause;
  return new RunassayError("UNAVAILABLE", `Could not reach ${base}: ${String(causeOf(cause))}`, { cause });
}

export function createTransport(options: ClientOptions): Transport {
  const key = options.key?.trim();
  const base = serverAddress({ ...options, key });

  async function reaching<T>(work: Promise<T>, init: RequestInit | undefined): Promise<T> {
    try {
      return await work;
    } catch (cause) {
      init?.signal?.throwIfAborted();
      throw unreachable(base, cause);
    }
  }

  const send: Transport["send"] = async (path, query = {}, init = {}) => {
    const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    const headers = new Headers(init.headers);
    if (key) headers.set("authorization", `Bearer ${key}`);
    const url = `${base}/v1/${path}?${new URLSearchParams(given).toString()}`;
    // A redirect would take a provider's key along.
    const response = await reaching(fetch(url, { ...init, headers, redirect: "manual" }), init);
    if (!response.ok) throw await failureOf(response, base);
    return response;
  };

  const json: Transport["json"] = async (path, query, init) =>
    reaching(jsonOf(await send(path, query, init)).then(JSON.parse), init);

  async function listed<Entry>(field: string, ...request: Parameters<Transport["send"]>): Promise<Entry[]> {
    return (await json<Record<string, Entry[]>>(...request))[field] ?? [];
  }
  return { send, json, listed };
}

export function withBody(method: string, body: unknown, headers: Record<string, string> = {}): RequestInit {
  return { method, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
}
