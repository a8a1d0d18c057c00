import { openLocalServices, type LocalOptions } from "@runassay/cli/local/services";
import { defaultTenant, type RunSpecInput } from "@runassay/core";
import { tenantApi } from "@runassay/edge";
import { createLog } from "@runassay/mesh";
import { tempFolder } from "./folders.ts";

/** Every service in the test's own process, on a fresh data folder, with the real engines unless others are given. */
export async function openLocal({ host, env, ...options }: LocalOptions & { host?: unknown } = {}) {
  const folder = tempFolder();
  const local = await openLocalServices({
    log: createLog("test", process.env.RUNASSAY_LOG_LEVEL ?? "error"),
    env: { ...process.env, ...env, RUNASSAY_HOME: folder.path },
    ...options,
  });
  const api = tenantApi(local.backend, defaultTenant, host);
  return {
    ...local,
    api,
    /** Submits, and gives the finished run. */
    run: (spec: RunSpecInput) => api.submit(spec, { waitSeconds: 300 }),
    async [Symbol.asyncDispose]() {
      await local[Symbol.asyncDispose]();
      folder[Symbol.dispose]();
    },
  };
}
