import { json } from "node:stream/consumers";
import { afterAll, expect, it } from "vitest";
import { tempFolder } from "../../../../test/support/folders.ts";
import { openLocal } from "../../../../test/support/local.ts";
import { atlasCases } from "../../../../test/support/math-cases.ts";
import { verifyPolynomial } from "../../src/atlas/engine.ts";
import { Budget } from "../../src/math/budget.ts";

const local = await openLocal();
afterAll(() => local[Symbol.asyncDispose]());

const one = async (spec: any): Promise<any> => (await local.run({ atlas: spec })).items[0];
const verify = (coefficients: unknown[], more = {}) =>
  one({ operation: "verify_batch", items: [{ id: "f", property: "starlike", coefficients, ...more }] });
const witness = (coefficients: string[], re: string, property = "starlike") =>
  one({ operation: "verify_witness", coefficients, property, point: { re, im: 0 } });

it("matches every reference case, in the exact decision and in Atlas's own outcome", async () => {
  // Twice over, they are enough to be dealt out to two processes.
  const cases = [...atlasCases(), ...atlasCases().map((each) => ({ ...each, id: `${each.id} again` }))];
  const items = cases.map(({ id, property, coefficients }) => ({ id, property, coefficients }));
  const run = await local.run({ atlas: { operation: "verify_batch", items } });
  expect(
    run.items.map(({ id, grade, result }: any) => [id, grade, result.holds, "witness" in result, result.atlas.outcome]),
  ).toEqual(cases.map(({ id, holds, upstream }) => [id, "exact_computation", holds, !holds, upstream]));
  const { record } = (run.items[2]!.result as any).atlas;
  expect(await json(local.api.readArtifact(run.id, record))).toMatchObject({
    canonical_inputs: { coefficients: ["1/10"] },
    details: { outcome: "proven" },
  });
  const { payload } = await local.api.getReceipt(run.id);
  expect(JSON.parse(atob(payload)).predicate.conditions.versions["geometric-function-atlas"]).toBe("0.6.0");
});

it.each([
  ["starlike", "phi", "2 2 2 2"],
  ["starlike", "f_phi", "2 3 4 5"],
  ["sine", "phi", "1 0 -1/6 0"],
  ["sine", "f_phi", "1 1/2 1/9 -1/72"],
  ["exponential", "f_phi", "1 3/4 17/36 19/72"],
  ["limacon_0.707", "phi", "sqrt(2) 1/2 0 0"],
])("lists the coefficients of %s's %s", async (generator, kind, values) => {
  const { grade, result } = await one({ operation: "coefficients", generator, kind, order: 4 });
  expect(grade).toBe("exact_computation");
  expect(result.coefficients).toEqual(
    values.split(" ").map((value, k) => ({ degree: k + (kind === "phi" ? 1 : 2), value })),
  );
});

it("names the generators when one is unknown", async () => {
  const { error } = await one({ operation: "coefficients", generator: "cosine", kind: "phi", order: 4 });
  expect(error).toMatchObject({ code: "INVALID_INPUT", message: expect.stringContaining("sine, starlike") });
});

it.each([
  [["1/10"], "starlike", true, "proven", "sufficient_condition"],
  [["1/10"], "convex", true, "proven", "sufficient_condition"],
  [["1/2"], "starlike", true, "proven", "sufficient_condition"],
  [["1/2"], "convex", false, "certified_violation", "verified_witness"],
  [["1/2", "1/8"], "starlike", true, "no_certified_violation_on_grid", "numerical_screen"],
  [["0.50000000000000000001"], "starlike", false, "no_certified_violation_on_grid", "numerical_screen"],
])("decides %j for %s", async (coefficients, property, holds, outcome, grade) => {
  expect((await verify(coefficients, { property })).result).toMatchObject({ holds, atlas: { outcome, grade } });
});

it.each([
  [{ tier: "screen" }, "exact_computation", false, "passes_screen"],
  [{ tier: "symbolic" }, "exact_computation", false, "c01_fails_sufficient_condition"],
  [{ truncation: true }, "unknown", null, "no_certified_violation_on_grid"],
  [{ truncation: true, tier: "screen" }, "numerical_screen", null, "passes_screen"],
])("grades z + 64z² with %j", async (options, grade, holds, outcome) => {
  expect(await verify([64], options)).toMatchObject({ grade, result: { holds, atlas: { outcome } } });
});

it("keeps the exact decision when Atlas refuses a long polynomial", async () => {
  const { grade, result } = await verify(Array.from({ length: 128 }, (_, k) => `1/${(k + 3) ** 3}`));
  expect([grade, result.holds]).toEqual(["exact_computation", true]);
  expect(result.atlas).toEqual({ grade: "unknown", omitted: expect.stringContaining("ResourceLimitError") });
});

it("fails an item on which Atlas contradicts the exact decision, and keeps both", async () => {
  const budget = new Budget({ env: {}, signal: new AbortController().signal });
  const context: any = { budget };
  const question: any = { id: "f", coefficients: ["1"], property: "starlike", tier: "rigorous", truncation: false };
  expect(await verifyPolynomial(context, question, 0, Promise.resolve({ outcome: "proven" }))).toMatchObject({
    grade: "unknown",
    error: { code: "ENGINE_DISAGREEMENT" },
    result: { holds: null, exact: { holds: false }, atlas: { outcome: "proven" } },
  });
});

it.each([
  [["1"], "-3/4", "starlike", "verified_witness", { value: "-2", violates: true, atlas: { certified: true } }],
  [["1"], "-1/2", "starlike", "verified_witness", { value: "0", violates: true }],
  [["1"], "1/2", "starlike", "unknown", { value: "4/3", violates: false, atlas: { certified: false } }],
  [
    ["2"],
    "-1/2",
    "starlike",
    "verified_witness",
    { value: null, violates: true, atlas: { omitted: expect.any(String) } },
  ],
  [
    ["1"],
    "-0.6",
    "starlike",
    "verified_witness",
    { value: "-1/2", atlas: { omitted: expect.stringMatching(/round/) } },
  ],
  [["1/2"], "-3/4", "convex", "verified_witness", { value: "-2", atlas: { omitted: expect.stringMatching(/convex/) } }],
])("evaluates %j at %s for %s", async (coefficients, re, property, grade, result) => {
  expect(await witness(coefficients, re, property)).toMatchObject({ grade, result });
});

it("takes no point on the circle", async () => {
  expect((await witness(["1"], "-1")).error.code).toBe("INVALID_INPUT");
});

it.each([["1/0"], ["z**2"], ["1e3"], [{ numerator: 1, denominator: -2 }], [Infinity], [null]])(
  "refuses the coefficient %j",
  async (coefficient) => {
    await expect(verify([coefficient])).rejects.toThrow(
      /coefficients\[0\]: (must be a string such as|needs a positive)/,
    );
  },
);

it("ends Atlas when the job's time is up, and says so", async () => {
  await using hurried = await openLocal({ env: { RUNASSAY_MATH_SECONDS: "1" } });
  const run = await hurried.run({
    atlas: { operation: "coefficients", generator: "parabolic", kind: "f_phi", order: 24 },
  });
  expect(run).toMatchObject({ phase: "Failed", findings: [{ code: "BUDGET_EXCEEDED" }] });
  expect(run.summary).toContain("time limit of 1 s");
});

it("goes on with a new process when one outgrows the job's memory", async () => {
  await using cramped = await openLocal({ env: { RUNASSAY_MATH_MEMORY_MB: "8" } });
  const run = await cramped.run({
    atlas: { operation: "coefficients", generator: "parabolic", kind: "f_phi", order: 24 },
  });
  expect(run.summary).toContain("memory limit of 8 MiB");
  expect((await verify(["1/2"])).result.atlas.outcome).toBe("proven");
});

it("makes its environment on first use, with progress, and once for runs that start together", async () => {
  using cache = tempFolder();
  await using fresh = await openLocal({ env: { XDG_CACHE_HOME: cache.path } });
  const spec = { atlas: { operation: "coefficients", generator: "sine", kind: "phi", order: 1 } } as const;
  const runs = await Promise.all([fresh.run(spec), fresh.run(spec)]);
  expect(runs.map(({ summary }) => summary)).toEqual(
    Array.from({ length: 2 }, () => "Computed 1 of 1: 1 exact_computation."),
  );
  const events = await Promise.all(runs.map(({ id }) => fresh.api.listEvents(id)));
  expect(events.filter((list) => list.some(({ message }) => message.startsWith("First use")))).toHaveLength(1);
});
