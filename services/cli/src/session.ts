import { defaultTenant, RunassayError, type Api } from "@runassay/core";
import type { LocalServices } from "./local/services.ts";

export interface Session extends AsyncDisposable {
  api: Api;
  /** Absent when the command acts on a server. */
  local?: LocalServices;
}

export function remoteServer(): { url: string; key: string | undefined } | undefined {
  const { RUNASSAY_URL: url, RUNASSAY_API_KEY: key } = process.env;
  if (!url) return undefined;
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
    throw new RunassayError("INVALID_INPUT", "RUNASSAY_URL must be an address such as https://runassay.example.com.");
  }
  return { url, key: key?.trim() };
}

/** Opens what a command acts on. `host` goes with local submissions, and reaches the engine as `job.host`. */
export async function openSession(host?: unknown): Promise<Session> {
  const remote = remoteServer();
  if (remote) {
    const { createClient } = await import("@runassay/edge/client");
    return { api: createClient(remote), [Symbol.asyncDispose]: () => Promise.resolve() };
  }
  const [{ openLocalServices }, { tenantApi }] = await Promise.all([
    import("./local/services.ts"),
    import("@runassay/edge"),
  ]);
  const local = await openLocalServices();
  return {
    api: tenantApi(local.backend, defaultTenant, host),
    local,
    [Symbol.asyncDispose]: () => local[Symbol.asyncDispose](),
  };
}
