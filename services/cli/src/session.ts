import { defaultTenant, type Api } from "@runassay/core";
import type { LocalServices } from "./local/services.ts";
import { remoteServer } from "./remote.ts";

export interface Session extends AsyncDisposable {
  api: Api;
  /** Absent when the command acts on a server. */
  local?: LocalServices;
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
