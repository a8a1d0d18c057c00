import { join } from "node:path";
import { createLocalBus, createLog, type Bus, type Database } from "@runassay/mesh";
import { openNatsBus } from "@runassay/mesh/bus/nats";
import { openPostgres } from "@runassay/mesh/db/postgres";
import { openSqlite } from "@runassay/mesh/db/sqlite";
import type { Definition, Service } from "@runassay/mesh/rpc/contract";
import { connect } from "@runassay/mesh/rpc/client";
import { offer, serveRpc } from "@runassay/mesh/rpc/server";
import { getLoadablePath } from "sqlite-vec";
import { meshAuthority } from "./certificates.ts";
import { tempFolder } from "./folders.ts";
import { startNats, startPostgres } from "./servers.ts";

export const log = createLog("test", process.env.RUNASSAY_LOG_LEVEL ?? "silent");

/** What one of the two ways to run stands on. A contract suite runs on both. */
export interface Column extends AsyncDisposable {
  /** Makes an empty record, and gives a way to open it, as often as there are processes. */
  newRecord(): Promise<() => Promise<Database>>;
  /** One more end of the column's bus. */
  openBus(): Promise<Bus>;
  /** The service as `caller` reaches it. */
  reach<D extends Definition>(definition: D, service: Service<D>, caller: string): Promise<Service<D>>;
}

async function local(): Promise<Column> {
  const folder = tempFolder();
  const bus = createLocalBus();
  let records = 0;
  return {
    async newRecord() {
      const path = join(folder.path, `${records++}.db`);
      return () => openSqlite(path, getLoadablePath());
    },
    openBus: async () => ({ ...bus, [Symbol.asyncDispose]: async () => undefined }),
    reach: async (_definition, service) => service,
    [Symbol.asyncDispose]: async () => folder[Symbol.dispose](),
  };
}

async function cluster(): Promise<Column> {
  const resources = new AsyncDisposableStack();
  const [postgres, nats] = [resources.use(await startPostgres()), resources.use(await startNats())];
  const authority = resources.use(meshAuthority());
  return {
    async newRecord() {
      const url = await postgres.newDatabase();
      return () => openPostgres(url, log);
    },
    async openBus() {
      const bus = openNatsBus({ url: nats.url, log });
      await bus.ready;
      return bus;
    },
    async reach(definition, service, caller) {
      const offers = [offer(definition, service, [caller])];
      const { port } = resources.use(
        await serveRpc(offers, { address: "127.0.0.1:0", tlsFolder: authority.tlsFolder("server"), log }),
      );
      const token = caller === "engine" ? () => "unchecked" : undefined;
      const peer = { service: "server", address: `127.0.0.1:${port}`, tlsFolder: authority.tlsFolder(caller), token };
      return resources.use(connect(peer)).client(definition);
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

export const columns = [
  { name: "SQLite, in process", open: local },
  { name: "Postgres, NATS and gRPC", open: cluster },
];
