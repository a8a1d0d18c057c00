import { expect, it } from "vitest";
import { runBatch } from "../../src/math/batch.ts";
import { Budget } from "../../src/math/budget.ts";

/** Attempts at one run of two items. Each computes with its own tables, and all but the last are lost at item 1. */
async function resumed(...attempts: any[]) {
  const [finishedItems, stored] = [new Map(), new Map()];
  const job: any = {
    env: {},
    signal: new AbortController().signal,
    finishedItems,
    checkpoints: {
      get: async (key: string) => ({ value: stored.get(key) }),
      put: async (key: string, value: unknown) => stored.set(key, structuredClone(value)),
    },
    item: (position: number, item: unknown) => finishedItems.set(position, item),
    progress: () => undefined,
  };
  const attempt = (tables: any, lostAt?: number) =>
    runBatch(job, new Budget(job), {
      entries: [{ id: "a" }, { id: "b" }],
      async compute(_, position) {
        if (position === lostAt) throw new Error("lost");
        return { grade: "unknown", result: {} };
      },
      conditions: () => tables,
    });
  for (const tables of attempts.slice(0, -1)) await expect(attempt(tables, 1)).rejects.toThrow("lost");
  return (await attempt(attempts.at(-1))).conditions;
}

it("names what earlier attempts computed with", async () => {
  expect(await resumed({ solvers: { a: 1 } }, { solvers: {} }, { solvers: { b: 2 } })).toEqual({
    solvers: { a: 1, b: 2 },
  });
  expect(await resumed({ versions: { atlas: "1" } }, { versions: undefined })).toEqual({ versions: { atlas: "1" } });
});

it("keeps both versions when an upgrade comes between attempts", async () => {
  expect(await resumed({ versions: { atlas: "1" } }, { versions: { atlas: "2" } })).toEqual({
    versions: { atlas: "2" },
    earlierAttempts: [{ versions: { atlas: "1" } }],
  });
});

it("computes on while an item's file is stored, and reports no item before that", async () => {
  const [stored, lastComputed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const reported: number[] = [];
  const job: any = {
    env: {},
    signal: new AbortController().signal,
    finishedItems: new Map(),
    artifact: (name: string) => (name === "b" ? stored.promise : Promise.resolve()),
    item: (position: number) => reported.push(position),
    progress: () => undefined,
  };
  const running = runBatch(job, new Budget(job), {
    entries: [{ id: "a" }, { id: "b" }, { id: "c" }],
    async compute({ id }, _, attach) {
      if (id === "c") setImmediate(lastComputed.resolve);
      return { grade: "unknown", result: { file: attach(id, "text/plain", id) } };
    },
  });
  await lastComputed.promise;
  expect(reported).toEqual([0]);
  stored.reject(new Error("the store is full"));
  await expect(running).rejects.toThrow("the store is full");
  expect(reported).toEqual([0]);
});
