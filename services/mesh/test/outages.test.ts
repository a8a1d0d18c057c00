import { sql } from "kysely";
import { expect, it, vi } from "vitest";
import { log } from "../../../test/support/columns.ts";
import { freePort } from "../../../test/support/processes.ts";
import { startNats, startPostgres } from "../../../test/support/servers.ts";
import { openNatsBus } from "../src/bus/nats.ts";
import { openPostgres } from "../src/db/postgres.ts";

it("announces across processes once NATS comes, and again after it returns without its data", async () => {
  const port = await freePort();
  await using sender = openNatsBus({ url: `nats://127.0.0.1:${port}`, log });
  await using receiver = openNatsBus({ url: `nats://127.0.0.1:${port}`, log });
  let heard = 0;
  using _subscription = receiver.subscribe("t", (sequence) => (heard = sequence));
  for (const life of [1, 2]) {
    await using _nats = await startNats(port);
    await expect.poll(() => (sender.publish("t", life), heard)).toBe(life);
  }
});

it("signs in to NATS with the password in its address, and never takes tls:// in the clear", async () => {
  await using nats = await startNats(undefined, ["--user", "me", "--pass", "p@ss"]);
  const address = `me:p%40ss@127.0.0.1:${nats.port}`;
  await using plain = openNatsBus({ url: `nats://${address}`, log });
  await plain.ready;
  const warn = vi.fn<() => void>();
  await using _secure = openNatsBus({ url: `tls://${address}`, log: { warn } as any });
  await expect.poll(() => JSON.stringify(warn.mock.calls)).toMatch(/tls/i);
});

it("gives up a query that gets no answer, and frees the locks of a transaction that was left open", async () => {
  await using postgres = await startPostgres();
  const url = await postgres.newDatabase();
  await using impatient = await openPostgres(url, log, 1000);
  await using other = await openPostgres(url, log);
  await expect(sql`select pg_sleep(600)`.execute(impatient.kysely)).rejects.toMatchObject({ code: "UNAVAILABLE" });
  const lock = sql`select pg_advisory_xact_lock(1)`;
  const left = impatient.kysely.transaction().execute(async (tx) => {
    await lock.execute(tx);
    await lock.execute(other.kysely);
  });
  await expect(left).rejects.toMatchObject({ code: "UNAVAILABLE" });
});

it("queries again after Postgres crashes with a connection idle and another in a transaction", async () => {
  await using postgres = await startPostgres();
  await using database = await openPostgres(await postgres.newDatabase(), log);
  const ask = async () => (await sql`select 1 as one`.execute(database.kysely)).rows;
  const interrupted = database.kysely.transaction().execute(async (tx) => {
    await ask();
    await postgres.restart();
    await sql`select 1`.execute(tx);
  });
  await expect(interrupted).rejects.toMatchObject({ code: "UNAVAILABLE" });
  await expect.poll(ask).toEqual([{ one: 1 }]);
});

it("calls a database that is away unavailable, so that callers try again", async () => {
  const postgres = await startPostgres();
  await using database = await openPostgres(await postgres.newDatabase(), log);
  await postgres[Symbol.asyncDispose]();
  const ask = () => sql`select 1`.execute(database.kysely).catch((error) => error.code);
  await expect.poll(ask).toBe("UNAVAILABLE");
});
