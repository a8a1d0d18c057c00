import * as fc from "fast-check";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { runGraph } from "../src/graph/run-graph.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A node that takes `cost` milliseconds of the fake clock, and gives the time at which it ended. */
const timed = (id: string, cost: number, dependsOn: string[] = []) => ({
  id,
  cost,
  dependsOn,
  run: () => new Promise<number>((resolve) => setTimeout(() => resolve(Date.now()), cost)),
});

async function endings(nodes: ReturnType<typeof timed>[], concurrency: number) {
  vi.setSystemTime(0);
  const [ended] = await Promise.all([runGraph(nodes, { concurrency }), vi.runAllTimersAsync()]);
  return Object.fromEntries(ended);
}

it("ends every node at the end of its own costliest path", () => {
  const node = fc.tuple(fc.integer({ min: 1, max: 1000 }), fc.uniqueArray(fc.nat(12), { maxLength: 3 }));
  return fc.assert(
    fc.asyncProperty(fc.array(node, { maxLength: 12 }), async (shapes) => {
      const nodes = shapes.map(([cost, before], at) =>
        timed(String(at), cost, before.filter((id) => id < at).map(String)),
      );
      const paths: Record<string, number> = {};
      for (const { id, cost, dependsOn } of nodes)
        paths[id] = cost + Math.max(0, ...dependsOn.map((each) => paths[each]!));
      expect(await endings(nodes.toReversed(), 12)).toEqual(paths);
    }),
    { seed: 1, numRuns: 50 },
  );
});

it("starts the costliest path first when nodes must queue", async () => {
  const nodes = [timed("a", 10), timed("b", 10), timed("c", 10), timed("head", 5), timed("tail", 25, ["head"])];
  expect(await endings(nodes, 2)).toEqual({ a: 10, b: 20, c: 30, head: 5, tail: 30 });
});

it("starts nothing after a throw, and rejects once the running nodes have ended", async () => {
  const [slow, next] = [timed("slow", 10), { id: "next", dependsOn: ["slow"], run: vi.fn() }];
  const broken = { id: "broken", dependsOn: [], run: () => Promise.reject(new Error("broken")) };
  vi.setSystemTime(0);
  const rejectedAt = runGraph([slow, broken, next]).catch((error) => [error.message, Date.now()]);
  await vi.runAllTimersAsync();
  expect(await rejectedAt).toEqual(["broken", 10]);
  expect(next.run).not.toHaveBeenCalled();
});
