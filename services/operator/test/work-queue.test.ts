import { createLog } from "@runassay/mesh";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { createWorkQueue } from "../src/kube/work-queue.ts";

const log = createLog("test", "silent");
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function queueOf(work: (key: string) => number | undefined, workers = 3) {
  const starts: [string, number][] = [];
  const begin = Date.now();
  async function reconcile(key: string) {
    starts.push([key, Date.now() - begin]);
    await new Promise((resolve) => setTimeout(resolve, 10));
    return work(key);
  }
  return { starts, ...createWorkQueue({ name: "test", workers, log, reconcile, laneOf: (key) => key[0]! }) };
}

it("runs a key one at a time, and once more however often it changed meanwhile", async () => {
  const { add, starts } = queueOf(() => undefined);
  for (let count = 0; count < 50; count++) add("a");
  await vi.runAllTimersAsync();
  expect(starts).toEqual([
    ["a", 0],
    ["a", 10],
  ]);
});

it("keeps a worker free for another lane", async () => {
  const { add, starts } = queueOf(() => undefined);
  for (let index = 0; index < 1000; index++) add(`a${index}`);
  add("b");
  await vi.advanceTimersByTimeAsync(0);
  expect(starts.map(([key]) => key)).toEqual(["a0", "a1", "b"]);
});

it("backs off after failures, starts afresh after a success, and comes back when asked", async () => {
  const script = ["fail", "fail", "fail", "fail", "later", "fail", "done"];
  const { add, starts } = queueOf(() => {
    const step = script.shift();
    if (step === "fail") throw new Error("down");
    return step === "later" ? 5000 : undefined;
  });
  add("a");
  await vi.runAllTimersAsync();
  const waits = starts.slice(1).map(([, at], index) => at - starts[index]![1] - 10);
  for (const [index, most] of [100, 200, 400, 800, 5000, 100].entries()) {
    expect(waits[index]).toBeLessThanOrEqual(most);
    expect(waits[index]).toBeGreaterThanOrEqual(most / 2 - 1);
  }
});

it("keeps to its back-off however often a poll reminds it", async () => {
  const { remind, starts } = queueOf(() => {
    throw new Error("down");
  });
  for (let ms = 0; ms < 60_000; ms += 250) {
    remind("a");
    await vi.advanceTimersByTimeAsync(250);
  }
  expect(starts.length).toBeGreaterThan(5);
  expect(starts.length).toBeLessThan(15);
});
