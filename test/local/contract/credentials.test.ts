import { credentialsOfHeaders } from "@runassay/core";
import { sql } from "kysely";
import { describe, expect, it } from "vitest";
import { columns } from "../../support/columns.ts";
import { tempFolder } from "../../support/folders.ts";
import { finishRequest, openServices, spec, useColumn } from "./services.ts";

const task = { task: { prompt: "?", provider: "openai" as const } };
const ownKey = "sk-own-5d1c7e90b3";
const credentials = credentialsOfHeaders(new Headers({ "x-provider": "openai", "x-provider-key": ownKey }));
const addresses = {
  OPENAI_BASE_URL: "https://gateway.example/v1",
  AZURE_OPENAI_ENDPOINT: "https://azure.example",
  AZURE_OPENAI_API_VERSION: "2024-10-21",
};
const bound = { ...addresses, OPENAI_API_KEY: "sk-bound", ANTHROPIC_API_KEY: "sk-bound-too" };

describe.each(columns)("model credentials on $name", ({ open }) => {
  const column = useColumn(open);

  async function openBound() {
    const folder = tempFolder(
      Object.fromEntries(Object.entries(bound).map(([name, key]) => [`acme/model/${name}`, `${key}\n`])),
    );
    const services = await openServices(column(), { credentialsFolder: folder.path });
    const rows = async (query: string) => (await sql.raw<any>(query).execute(services.database.kysely)).rows;
    return {
      ...services,
      leaseTask: async () => (await services.leases.acquire({ worker: "pod", pool: "task" })).leases[0]!,
      sealed: async () => (await rows("select credentials from run_inputs where credentials is not null")).length,
      /** Every value of every table. */
      async dump() {
        const tables = await rows(
          services.database.dialect === "postgres"
            ? "select tablename as name from pg_tables where schemaname = 'public'"
            : "select name from sqlite_master where type = 'table'",
        );
        const all = await Promise.all(tables.map(({ name }) => rows(`select * from ${name}`)));
        const values = all.flat().flatMap((row) => Object.values<any>(row));
        return values.map((value) => String(value instanceof Uint8Array ? Buffer.from(value) : value)).join("\n");
      },
      async [Symbol.asyncDispose]() {
        await services[Symbol.asyncDispose]();
        folder[Symbol.dispose]();
      },
    };
  }

  it("leases the caller's key with the tenant's addresses, and none of the tenant's keys", async () => {
    await using services = await openBound();
    await services.api.submit(task, { credentials });
    expect(JSON.parse((await services.leaseTask()).credentialsJson)).toEqual({ ...addresses, ...credentials });
    await services.api.submit(task);
    expect(JSON.parse((await services.leaseTask()).credentialsJson)).toEqual(bound);
    const mixed = services.api.submit({ task: { prompt: "?", provider: "anthropic" } }, { credentials });
    await expect(mixed).rejects.toMatchObject({ code: "MODEL_KEY_REQUIRED" });
  });

  it("keeps them encrypted, and erases them when the run finishes or is cancelled", async () => {
    await using services = await openBound();
    const { api, leases } = services;
    await api.submit(task, { credentials });
    const lease = await services.leaseTask();
    const queued = await api.submit(task, { credentials });
    expect(await services.sealed()).toBe(2);
    const dump = await services.dump();
    expect(dump).toContain(queued.id);
    expect(dump).not.toContain(ownKey);

    await leases.finish(finishRequest(lease));
    expect(await services.sealed()).toBe(1);
    await api.cancelRun(queued.id);
    expect(await services.sealed()).toBe(0);
  });

  it("neither stores nor leases them for a kind that calls no model", async () => {
    await using services = await openBound();
    await services.api.submit(spec(), { credentials });
    expect([await services.sealed(), (await services.lease()).credentialsJson]).toEqual([0, "{}"]);
  });

  it("admits no run of a tenant that has none", async () => {
    await using services = await openBound();
    await expect(services.stranger.submit(task)).rejects.toMatchObject({ code: "MODEL_KEY_REQUIRED" });
    expect((await services.stranger.listRuns()).runs).toEqual([]);
  });
});
