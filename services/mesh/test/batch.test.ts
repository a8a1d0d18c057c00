import { RunassayError } from "@runassay/core";
import { batched } from "@runassay/mesh";
import { describe, expect, it } from "vitest";

/** Doubles numbers, noting each batch on its owner. `before` may hold a batch up or fail it. */
function doubler(before: (inputs: number[]) => unknown = () => undefined) {
  return batched(
    async (seen: number[][], inputs: number[]) => {
      seen.push(inputs);
      await before(inputs);
      return inputs.map((input) => 2 * input);
    },
    (input) => input,
  );
}

describe("batched work", () => {
  it("takes the calls of one turn together, owner by owner, and answers each", async () => {
    const [double, first, second] = [doubler(), [], []];
    expect(await Promise.all([double(first, 1), double(second, 2), double(first, 3)])).toEqual([2, 4, 6]);
    expect([first, second]).toEqual([[[1, 3]], [[2]]]);
  });

  it("bounds a batch, and sends a large input alone", async () => {
    const [double, seen] = [doubler(), [] as number[][]];
    await Promise.all(
      [...Array.from({ length: 70 }, (_, input) => input), 100_000].map((input) => double(seen, input)),
    );
    expect(seen.map(({ length }) => length)).toEqual([1, 50, 20]);
  });

  it("never adds a call to a batch that has started, and is not held up for good by one that hangs", async () => {
    const started = Promise.withResolvers<void>();
    const double = doubler(([input]) => input === 1 && new Promise(() => started.resolve()));
    const seen: number[][] = [];
    void double(seen, 1);
    await started.promise;
    expect(await Promise.all([double(seen, 2), double(seen, 3)])).toEqual([4, 6]);
    expect(seen).toEqual([[1], [2, 3]]);
  });

  it("refuses only the input that is at fault", async () => {
    const [double, seen] = [doubler((inputs) => inputs.includes(2) && Promise.reject(new Error("two"))), []];
    expect(await Promise.all([1, 2, 3].map((input) => double(seen, input).catch(String)))).toEqual([
      2,
      "Error: two",
      6,
    ]);
  });

  it("repeats nothing that may have been committed", async () => {
    const [double, seen] = [doubler(() => Promise.reject(new RunassayError("UNAVAILABLE", "gone"))), []];
    const codes = await Promise.all([1, 2].map((input) => double(seen, input).catch(({ code }) => code)));
    expect({ codes, seen }).toEqual({ codes: ["UNAVAILABLE", "UNAVAILABLE"], seen: [[1, 2]] });
  });
});
