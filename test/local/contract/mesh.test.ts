import { openTables, watch, type Migration } from "@runassay/mesh";
import { sql } from "kysely";
import { describe, expect, it } from "vitest";
import { columns } from "../../support/columns.ts";
import { useColumn } from "./services.ts";

const step =
  (text: string): Migration =>
  async (db) => {
    await sql.raw(text).execute(db);
  };
const first = step("create table notes (body text)");
const second = step("alter table notes add column author text");

describe.each(columns)("the mesh on $name", ({ open }) => {
  const column = useColumn(open);

  it("applies each migration once, keeping what was stored", async () => {
    await using database = await (await column().newRecord())();
    const racing = await Promise.all([1, 2, 3].map(() => openTables<any>(database, "test", [first])));
    await racing[0]!.insertInto("notes").values({ body: "kept" }).execute();
    const db = await openTables<any>(database, "test", [first, second]);
    expect(await db.selectFrom("notes").selectAll().execute()).toEqual([{ body: "kept", author: null }]);
  });

  it("undoes migrations that fail halfway", async () => {
    await using database = await (await column().newRecord())();
    await expect(openTables(database, "test", [first, step("nonsense")])).rejects.toThrow(/syntax/);
    await expect(openTables(database, "test", [first, second])).resolves.toBeDefined();
  });

  it("refuses a database from a newer release", async () => {
    await using database = await (await column().newRecord())();
    await openTables(database, "test", [first, second]);
    await expect(openTables(database, "test", [first])).rejects.toThrow(/newer runassay.*version 2.*Upgrade/);
  });

  it("announces to each end of the bus once, in order, on the topic alone", async () => {
    await using sender = await column().openBus();
    await using receiver = await column().openBus();
    const heard = { own: [] as number[], far: [] as number[], gone: [] as number[] };
    using _own = sender.subscribe("run.a", (sequence) => heard.own.push(sequence));
    using _far = receiver.subscribe("run.a", (sequence) => heard.far.push(sequence));
    receiver.subscribe("run.a", (sequence) => heard.gone.push(sequence))[Symbol.dispose]();
    sender.publish("run.a", 1);
    sender.publish("run.b", 9);
    sender.publish("run.a", 2);
    await expect.poll(() => heard.far).toEqual([1, 2]);
    receiver.publish("run.a", 3);
    await expect.poll(() => heard).toEqual({ own: [1, 2, 3], far: [1, 2, 3], gone: [] });
  });

  it.each([
    { by: "an announcement", pollMs: 1e9, announced: true },
    { by: "polling, when nothing is announced", pollMs: 10, announced: false },
  ])("wakes a waiter by $by", async ({ pollMs, announced }) => {
    await using sender = await column().openBus();
    await using receiver = await column().openBus();
    let value = "old";
    const look = async () => value;
    const waiting = watch(receiver, {
      topic: "t",
      look,
      settled: (seen) => seen === "new",
      waitMs: 1e9,
      pollMs,
      signals: [],
    });
    value = "new";
    if (announced) sender.publish("t");
    expect(await waiting).toBe("new");
  });
});
