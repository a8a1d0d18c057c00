import { expect, it } from "vitest";
import { start } from "../../../test/support/processes.ts";

/** The size of V8's young generation, in MiB, after many objects have outlived it. */
async function youngAfterBatchesOf(characters: number) {
  const script = `
    import { holdHeap } from ${JSON.stringify(new URL("../src/heap.ts", import.meta.url))};
    const young = () => v8.getHeapSpaceStatistics().find((space) => space.space_name === "new_space").space_size;
    holdHeap([{ text: "x".repeat(${characters}) }]);
    const held = [];
    for (let at = 0; at < 1e7; at++) held[at % 200_000] = { at };
    console.log(String(young() / 2 ** 20));`;
  const { stdout, stderr } = await start(process.execPath, ["--eval", script]).ended;
  expect(stderr).toBe("");
  return Number(stdout);
}

it("stops this Node's heap from doubling under large batches, and leaves it alone under small ones", async () => {
  expect(await youngAfterBatchesOf(1_000_000)).toBeLessThan((await youngAfterBatchesOf(100)) / 2);
});
