import { afterAll, describe, expect, it } from "vitest";
import { openLocal } from "../../../../test/support/local.ts";
import { graphItem, yamadaCases } from "../../../../test/support/math-cases.ts";

const local = await openLocal();
afterAll(() => local[Symbol.asyncDispose]());

const items = async (spec: any): Promise<any[]> => (await local.run({ yamada: spec })).items;
const polynomial = (...entries: any[]) => items({ operation: "polynomial", items: entries });

describe("polynomial", () => {
  it("matches every reference case", async () => {
    const cases = yamadaCases();
    const computed = await polynomial(...cases.map(({ id }) => graphItem(id)));
    expect(
      computed.map(({ id, grade, result: { crossings, normalized } }) => ({ id, grade, crossings, normalized })),
    ).toEqual(cases.map(({ id, expected }) => ({ id, grade: "exact_computation", ...expected })));
  });
});
