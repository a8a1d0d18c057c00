import { readFileSync } from "node:fs";
import { join } from "node:path";

const fixtures = join(import.meta.dirname, "../fixtures/math");
const read = (folder: string, name: string): any[] => JSON.parse(readFileSync(join(folder, name), "utf8"));

export const atlasCases = (folder = fixtures) => read(folder, "atlas-cases.json");
export const yamadaCases = (folder = fixtures) => read(folder, "yamada-cases.json");

/** A reference case as an item of a `polynomial` run. */
export function graphItem(name: string) {
  const { id, nodes, edges, direction } = yamadaCases().find((each) => each.id === name);
  return { id, nodes, edges, direction };
}

/** A reference case as the arguments of `project`, or one side of `compare`. */
export function graphView(name: string) {
  const { nodes, edges, direction } = graphItem(name);
  return { graph: { nodes, edges }, direction };
}

/** Does an engine's work in one go. */
export function finish<T>(work: Generator<void, T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Uniform on [0, 1), and the same for the same seed. */
export function seeded(seed: number) {
  let state = seed * 7919 + 104_729;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}
