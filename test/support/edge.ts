import { randomBytes } from "node:crypto";
import type { Scope } from "@runassay/core";
import type { Backend } from "@runassay/edge";
import { operatorOf } from "@runassay/edge/accounts/audit";
import { invite } from "@runassay/edge/accounts/invitations";
import { createKey } from "@runassay/edge/accounts/keys";
import { listen } from "@runassay/edge/listen";
import { readSettings } from "@runassay/edge/settings";
import { openEdgeTables } from "@runassay/edge/tables";
import { createLog, type Database } from "@runassay/mesh";
import { newBrowser } from "./browser.ts";

export const password = "correct horse battery";

/** An edge in the test's own process, in front of `openLocal()` or a column's services. */
export async function openEdge(
  { backend, database }: { backend: Backend; database: Database },
  { env = {}, publicUrl, port = 0 }: { env?: Record<string, string>; publicUrl?: string; port?: number } = {},
) {
  const resources = new AsyncDisposableStack();
  const stop = new AbortController();
  const db = await openEdgeTables(database);
  const log = createLog("edge", process.env.RUNASSAY_LOG_LEVEL ?? "error");
  const settings = readSettings(env);
  const parts = { backend, db, settings, log, local: false, stopping: stop.signal, sessionKey: randomBytes(32) };

  /** One more replica, which shares only the database and the session key. */
  async function replica(at = 0) {
    const listening = resources.use(await listen(parts, { host: "127.0.0.1", port: at, publicUrl }));
    resources.defer(() => listening.server.closeAllConnections());
    return listening;
  }
  const { url, direct, server } = await replica(port);
  const invitation = (tenant: string, role: "admin" | "member" = "member") =>
    invite(db, operatorOf(tenant), { role, publicUrl: url });

  return {
    url,
    direct,
    server,
    db,
    replica,
    invitation,
    key: async (tenant: string, scopes: Scope[] = ["read", "write"]) =>
      (await createKey(db, operatorOf(tenant), { name: "test", scopes })).key,
    /** A browser in which a new user of the tenant is signed in. */
    async member(tenant: string, role: "admin" | "member" = "member") {
      const [browser, email] = [newBrowser(url), `${randomBytes(4).toString("hex")}@example.com`];
      const { invitation: secret } = await invitation(tenant, role);
      const { user } = await browser.json("POST", "/v1/users", { email, password, invitation: secret });
      return { ...browser, email, id: user.id as string };
    },
    async [Symbol.asyncDispose]() {
      stop.abort();
      await resources.disposeAsync();
    },
  };
}
