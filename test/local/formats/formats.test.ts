// What each release stored opens, whole, in this one.
import { hash } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { buffer } from "node:stream/consumers";
import { checkReceipt } from "@runassay/core";
import { createClient } from "@runassay/edge/client";
import { sight } from "@runassay/operator/runs/admission";
import { statusOf } from "@runassay/operator/runs/status";
import { Client } from "pg";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { newBrowser } from "../../support/browser.ts";
import { runassay } from "../../support/cli.ts";
import { resourceSchema } from "../../support/crds.ts";
import { openEdge, password } from "../../support/edge.ts";
import { tempFolder } from "../../support/folders.ts";
import { startPostgres } from "../../support/servers.ts";
import { callerKey, formatsFolder, openStore, sqliteFiles, startModels } from "./stores.ts";

const formats = readdirSync(formatsFolder).filter((name) => name !== "README.md");

describe.each(formats)("what release %s stored", (format) => {
  const path = (name: string) => join(formatsFolder, format, name);
  const read = (name: string) => readFileSync(path(name), "utf8");

  function restoreFolder(home: string) {
    for (const name of sqliteFiles) {
      using database = new DatabaseSync(join(home, `${name}.db`));
      database.exec(read(`${name}.sql`));
    }
  }

  async function restorePostgres(url: string) {
    const client = new Client(url);
    await client.connect();
    await client.query(read("postgres.sql")).finally(() => client.end());
    return url;
  }

  async function restore(dialect: string, resources: AsyncDisposableStack) {
    const home = resources.use(tempFolder()).path;
    cpSync(path("secrets"), join(home, "secrets"), { recursive: true });
    const models = resources.use(await startModels());
    let postgresUrl;
    if (dialect === "sqlite") restoreFolder(home);
    else postgresUrl = await restorePostgres(await resources.use(await startPostgres()).newDatabase());
    const store = resources.use(await openStore({ home, postgresUrl, env: models.env }));
    const { url } = resources.use(await openEdge(store));
    const stored = JSON.parse(read(`${dialect}.json`));
    return { store, models, url, stored, client: createClient({ url, key: stored.key }) };
  }

  const resources = new AsyncDisposableStack();
  const opened: Record<string, Awaited<ReturnType<typeof restore>>> = {};
  beforeAll(async () => {
    for (const dialect of ["sqlite", "postgres"]) opened[dialect] = await restore(dialect, resources);
  });
  afterAll(() => resources.disposeAsync());

  describe.each(["sqlite", "postgres"])("in %s", (dialect) => {
    it("gives its key the same runs, events, artifacts and receipts", async () => {
      const { client, stored } = opened[dialect]!;
      const keys = (await client.listReceiptKeys()).map(({ publicKey }) => publicKey).join("");
      const ids = [stored.queued, ...stored.finished.map(({ run }: any) => run)].map(({ id }) => id);
      expect((await client.listRuns({})).runs.map(({ id }) => id)).toEqual(ids);
      for (const { events, ...evidence } of stored.finished) {
        const { id, verdict } = evidence.run;
        expect(await client.getEvidence(id)).toMatchObject(evidence);
        expect(await client.listEvents(id)).toMatchObject(events);
        const { statement } = await checkReceipt(JSON.stringify(await client.getReceipt(id)), keys);
        expect(statement?.predicate).toMatchObject({ runId: id, verdict });
        for (const { name } of evidence.artifacts) {
          const sha256 = hash("sha256", await buffer(client.readArtifact(id, name)));
          expect(statement?.subject).toContainEqual({ name: `artifacts/${name}`, digest: { sha256 } });
        }
      }
    });

    it("signs its user in", async () => {
      const { url, stored } = opened[dialect]!;
      const browser = newBrowser(url);
      await browser.json("POST", "/v1/session", { email: stored.email, password });
      expect((await browser.json("GET", "/v1/whoami")).user).toMatchObject({ email: stored.email, role: "admin" });
    });

    it("searches its documents, by their vectors too", async () => {
      const { client, stored } = opened[dialect]!;
      const { mode, hits } = await client.knowledge.search("acme", { query: stored.found.query });
      expect([mode, hits[0]]).toMatchObject(["hybrid", stored.found.hit]);
      expect((await client.knowledge.search("acme", { query: "zzyzx" })).hits).not.toEqual([]);
      expect(await client.knowledge.getDocument("acme", stored.document.id)).toMatchObject(stored.document);
    });

    it("finishes its queued run, with the caller's key and what was learned", async () => {
      const { client, stored, store, models } = opened[dialect]!;
      expect(await client.getRun(stored.queued.id)).toMatchObject({ phase: "Queued" });
      store.resume();
      const { run } = await client.waitForRun(stored.queued.id);
      const confidenceNote = expect.stringMatching(/have 1 of the \d+ labelled runs/);
      expect(run).toMatchObject({ phase: "Succeeded", result: { answer: "41", confidenceNote } });
      expect(models.chat.requests[0]?.headers.authorization).toBe(`Bearer ${callerKey}`);
    });
  });

  it("has a Run that the CRD takes whole, and whose status the operator keeps", async () => {
    const resource = parse(read("run.yaml"));
    expect(resourceSchema("runs").parse(resource)).toMatchObject(resource);
    const { backend, oversight } = opened.postgres!.store;
    const tenancy = { tenants: new Map([["runassay", "default"]]), home: "runassay" };
    const deps: any = { ...tenancy, runs: backend.runs, oversight, waitSeconds: 0 };
    const { conditions, observedGeneration, ...status } = resource.status;
    // Without its status, as after a crash, a Run must find the same run again.
    for (const seen of [resource, { ...resource, status: undefined }]) {
      const { fields, claims } = statusOf((await sight(seen, deps)).run, resource.status, { lossOf: () => undefined });
      expect(fields).toMatchObject(status);
      expect(conditions).toMatchObject(claims);
    }
  });

  it("has a receipt that the command line checks", async () => {
    const checked = await runassay(["receipt", "check", path("receipt.json"), "--key", path("receipt-key.pem")]);
    expect(checked).toMatchObject({ status: 0, stdout: expect.stringContaining("PASSED") });
  });
});
