import { text } from "node:stream/consumers";
import { tenantApi } from "@runassay/edge";
import { DatabaseSync } from "node:sqlite";
import { databasePath } from "../../../cli/src/local/home.ts";
import { afterAll, describe, expect, it } from "vitest";
import { openLocal } from "../../../../test/support/local.ts";
import { randomMatrix, seeded } from "../../../../test/support/math-cases.ts";
import { pose } from "../../src/convex/templates.ts";
import { dot } from "../../src/math/vectors.ts";

// Each shape is a build of some seconds, so the tests share few.
const local = await openLocal();
afterAll(() => local[Symbol.asyncDispose]());

const rows = (matrix: string) => matrix.split(";").map((row) => row.trim().split(" ").map(Number));
const near = (values: number[], digits = 4) => values.map((value) => expect.closeTo(value, digits));
const scaled = (values: any[], by: number): any[] =>
  values.map((value) => (Array.isArray(value) ? scaled(value, by) : value * by));
const numbered = (instances: object[]) => instances.map((instance, k) => ({ id: `i${k}`, ...instance }));

/** Solves with the generated solver and with CVXPY, and gives the results. */
async function compare(template: any, ...instances: object[]): Promise<any[]> {
  const run = await local.run({ convex: { operation: "compare", template, items: numbered(instances) } });
  if (run.phase !== "Succeeded") throw new Error(run.findings[0]?.message);
  return run.items.map(({ grade, result }) => ({ grade, ...result }));
}
const optimal = (x: number[], objective: number) => ({
  grade: "numerical_solution",
  status: "optimal",
  agrees: true,
  x: near(x),
  objective: expect.closeTo(objective, 5),
});
const statuses = (results: any[]) => new Set(results.map(({ status, agrees }) => `${status} ${agrees}`));

const identity = rows("1 0; 0 1");
const tall = { A: rows("1 2; 3 4; 5 6"), b: [3, 2, 1] };

describe("solvers", () => {
  it("builds one shape once, for two runs at once and for those after", async () => {
    const build = () => local.run({ convex: { operation: "build", m: 2, n: 2 } });
    const runs = [...(await Promise.all([build(), build()])), await build()];
    const results: any[] = runs.map(({ items }) => items[0]!.result);
    expect(runs.map(({ items }) => items[0]!.grade)).toEqual(["build_record", "build_record", "build_record"]);
    expect(results.filter(({ cacheHit }) => !cacheHit)).toHaveLength(1);
    expect(
      new Set(results.map(({ solverId, binarySha256, buildRunId }) => solverId + binarySha256 + buildRunId)).size,
    ).toBe(1);
    expect(results[0].identity).toMatchObject({ template: "nnls", m: 2, n: 2, versions: { cvxgenrust: "0.1.1" } });
    const log = await text(local.api.readArtifact(runs[2]!.id, results[2].log));
    expect(log.match(/Compiling \S+/g)).toEqual(["Compiling solver"]);

    const items = numbered([{ A: identity, b: [1, -2] }, tall]);
    const run = await local.run({ convex: { operation: "solve", solverId: results[0].solverId, items } });
    expect(run).toMatchObject({
      phase: "Partial",
      items: [{ result: { x: near([1, 0]) } }, { error: { code: "INVALID_INPUT" } }],
    });
    expect(run.findings[0]!.message).toBe(
      "i1: The item is nnls with m = 3, n = 2, but the solver is for nnls with m = 2, n = 2.",
    );

    const convex = { operation: "solve", solverId: results[0].solverId, items } as const;
    const theirs = await tenantApi(local.backend, "other").submit({ convex }, { waitSeconds: 100 });
    expect(theirs.findings[0]!.code).toBe("SOLVER_NOT_FOUND");
  });

  it("builds a solver again once its stored binary is found corrupt", async () => {
    // A tenant of its own has no warm process.
    const submit = (convex: any) => tenantApi(local.backend, "damaged").submit({ convex }, { waitSeconds: 100 });
    const built: any = (await submit({ operation: "build", m: 2, n: 2 })).items[0]!.result;
    using database = new DatabaseSync(databasePath(local.home), { timeout: 5000 });
    database
      .prepare("update blobs set tail = zeroblob(length(tail)) where tenant = 'damaged' and digest = ?")
      .run(`sha256:${built.binarySha256}`);
    const solve = { operation: "solve", items: numbered([{ A: identity, b: [1, -2] }]) };
    expect((await submit(solve)).findings).toMatchObject([{ code: "ARTIFACT_CORRUPT" }]);
    expect((await submit({ operation: "build", m: 2, n: 2 })).items[0]!.result).toMatchObject({ cacheHit: false });
    expect((await submit(solve)).items).toMatchObject([{ grade: "numerical_solution", result: { x: near([1, 0]) } }]);
  });

  it("says that a solver is unknown", async () => {
    const run = await local.run({ convex: { operation: "solve", solverId: "0".repeat(64), items: numbered([tall]) } });
    expect(run).toMatchObject({ phase: "Failed", findings: [{ code: "SOLVER_NOT_FOUND" }] });
  });

  it("names a missing Rust toolchain", async () => {
    await using bare = await openLocal({ env: { PATH: "" } });
    const run = await bare.run({ convex: { operation: "build", m: 2, n: 2 } });
    expect(run.findings).toEqual([
      { code: "ENGINE_UNAVAILABLE", message: expect.stringMatching(/Rust 1.85.*"rustc" is not on PATH/) },
    ]);
  });
});

describe("nnls", () => {
  it("solves the reference problems, each with its shape's solver", async () => {
    const [first, second, flat, degenerate, zero] = await compare(
      "nnls",
      { A: identity, b: [1, -2] },
      tall,
      { A: rows("1 1; 1 1"), b: [1, 3] },
      { A: identity, b: [1, 0] },
      { A: rows("1e4 -1e4; 0 0"), b: [0, 0] },
    );
    expect(first).toMatchObject(optimal([1, 0], 4));
    expect(second).toMatchObject(optimal([0, 5 / 14], 48 / 7));
    expect([flat.x[0] + flat.x[1], flat.objective]).toEqual(near([2, 2]));
    expect(degenerate).toMatchObject({ ...optimal([1, 0], 0), x: near([1, 0], 3) });
    expect(statuses([flat, zero])).toEqual(new Set(["optimal true"]));
    expect(zero.x).toEqual([0, 0]);
    expect(second.solverId).not.toBe(first.solverId);
  });

  it("gives each item its own answer when a batch is dealt out to several processes", async () => {
    const values = Array.from({ length: 101 }, (_, k) => k + 1);
    const items = numbered(values.map((value) => ({ A: identity, b: [value, -1] })));
    const run = await local.run({ convex: { operation: "solve", items } });
    expect(run.items.map(({ result }) => result?.x)).toEqual(values.map((value) => near([value, 0], 2)));
  });

  it("gives the same answer in any units", async () => {
    const units = [
      [1e-9, 1e-9],
      [1e9, 1e9],
      [1e-7, 1e7],
      [1e7, 1e-7],
    ] as const;
    const results = await compare("nnls", ...units.map(([a, b]) => ({ A: scaled(tall.A, a), b: scaled(tall.b, b) })));
    expect(results.map(({ x }, k) => scaled(x, units[k]![0] / units[k]![1]))).toEqual(
      units.map(() => near([0, 5 / 14], 6)),
    );
    expect(statuses(results)).toEqual(new Set(["optimal true"]));
  });
});

it("solves bounded least squares, with open and crossed bounds", async () => {
  const box = (lower: unknown[], upper: unknown[], b = [3, -2]) => ({ A: identity, b, lower, upper });
  expect(
    await compare(
      "bounded_least_squares",
      box([0, 0], [1, 1]),
      box([null, null], [2, null]),
      box([5, 1], [5, 9], [0, 0]),
      box([-1e9, -1e9], [1e9, 1e9]),
      box([2, 0], [1, 1]),
    ),
  ).toMatchObject([
    optimal([1, 0], 8),
    optimal([2, -2], 1),
    optimal([5, 1], 26),
    optimal([3, -2], 0),
    { status: "infeasible", grade: "unknown", x: null },
  ]);
});

it("lets no large bound hide a wrong least-squares answer", async () => {
  const far = { A: rows("1 -1 0; 0 0 1"), b: [0, 1], lower: [1e9, null, null] };
  const [cancelling, tiny, forced, coupled, absorbed] = await compare(
    "bounded_least_squares",
    far,
    { ...far, A: scaled(far.A, 1e-9), b: [0, 1e-9] },
    { ...far, A: rows("1 0 0; 0 0 1") },
    { A: rows("1 1 0; 0 1 0"), b: [0, 0], lower: [1000, null, null] },
    { A: rows("1 1 -1; 0 0 0"), b: [0, 0], lower: [1e20, 1, 1e20], upper: [1e20, 1, 1e20] },
  );
  expect(statuses([cancelling, tiny, forced, coupled])).toEqual(new Set(["optimal true"]));
  expect([cancelling.objective, cancelling.x[2], tiny.x[2]]).toEqual(near([0, 1, 1], 6));
  expect([forced.x[0], forced.x[2], coupled.x[0], coupled.x[1]]).toEqual(near([1e9, 1, 1000, -500]));
  expect(absorbed.grade).toBe("unknown");
});

it("solves the lasso, which shrinks by lambda / 2", async () => {
  const results = await compare("lasso", ...[0, 2, 5, 1e12].map((lambda) => ({ A: identity, b: [3, -2], lambda })));
  expect(results).toMatchObject([
    optimal([3, -2], 0),
    optimal([2, -1], 8),
    optimal([0.5, 0], 12.75),
    optimal([0, 0], 13),
  ]);
});

describe("programs", () => {
  const limits = { G: rows("-1 0; 0 -1"), h: [0, 0], A: [[1, 1]], b: [1] };

  it("solves a QP, with its multipliers, and reports the infeasible and the unbounded", async () => {
    const results = await compare(
      "qp",
      { P: rows("4 1; 1 2"), q: [1, 1], ...limits },
      { P: identity, q: [1, 1], ...limits, b: [-1] },
      { P: rows("1 0; 0 0"), q: [0, -1], ...limits, A: [[1, 0]] },
      { P: scaled(rows("4 1; 1 2"), 1e-9), q: [1e-9, 1e-9], ...limits },
    );
    expect(results).toMatchObject([
      { ...optimal([0.25, 0.75], 1.875), multipliers: { equalities: near([-2.75]), inequalities: near([0, 0]) } },
      { status: "infeasible", grade: "unknown", agrees: true, x: null },
      { status: "unbounded", grade: "unknown", agrees: true, certificate: { ray: near([0, 1]) } },
      optimal([0.25, 0.75], 0),
    ]);
  });

  it("solves an LP, and calls none unbounded that has no feasible point", async () => {
    const [best, none, endless, neither] = await compare(
      "lp",
      { c: [-1, -2], G: rows("1 1; -1 0; 0 1"), h: [4, 0, 3] },
      { c: [1, 1], G: rows("1 1; -1 0; 0 -1"), h: [-1, 0, 0] },
      { c: [-1, 0], G: rows("0 1; -1 0; 0 -1"), h: [1, 0, 0] },
      { c: [-1000, 0], G: rows("0 1; -1 0; 0 -1"), h: [1, 0, -1.001] },
    );
    expect(best).toMatchObject(optimal([1, 3], -7));
    expect(none).toMatchObject({ status: "infeasible", certificate: { inequalities: near([1, 1, 1]) } });
    expect([endless.status, neither.status]).toEqual(["unbounded", "infeasible"]);
  });

  it("settles random LPs as CVXPY does", async () => {
    const random = seeded(1);
    const instances = Array.from({ length: 60 }, () => ({
      c: randomMatrix(random, 1, 2)[0],
      G: randomMatrix(random, 3, 2),
      h: randomMatrix(random, 1, 3)[0],
    }));
    expect(statuses(await compare("lp", ...instances))).toEqual(
      new Set(["optimal true", "infeasible true", "unbounded true"]),
    );
  });
});

describe("checks", () => {
  const judge = async (template: any, instance: object, reply: object) =>
    pose(template, { id: "i", ...instance }).judge(
      { status: "Solved", iterations: 1, x: null, duals: null, ...reply },
      async () => ({ status: "Solved", iterations: 1, x: [0], duals: [0] }),
    );
  const one = { A: [[1]], b: [1] };
  const atMostOne = { c: [-1], G: [[1]], h: [1] };

  it.each([
    ["nnls", one, { x: [1] }, { x: [0] }],
    ["nnls", one, { x: [1] }, { x: [1.01] }],
    ["nnls", one, { x: [1] }, { x: [1], status: "AlmostSolved" }],
    ["nnls", { A: [[2 ** -30]], b: [2 ** -30] }, { x: [1] }, { x: [0] }],
    ["bounded_least_squares", { ...one, upper: [0.5] }, { x: [0.5] }, { x: [0.49] }],
    [
      "bounded_least_squares",
      { A: rows("1 0 0; 0 1 1; 0 0 0.0009765625"), b: [0, 0, 1], lower: [2 ** 30, null, null] },
      { x: [1, -(2 ** -20), 2 ** -20] },
      { x: [1, 0, 0] },
    ],
    ["lasso", { ...one, lambda: 1 }, { x: [0.5] }, { x: [1] }],
    ["lasso", { ...one, lambda: 1 }, { x: [0.5] }, { x: [0] }],
    ["lp", atMostOne, { x: [1], duals: [1] }, { x: [0.9], duals: [1] }],
    ["lp", atMostOne, { x: [1], duals: [1] }, { x: [1.1], duals: [1] }],
    ["lp", atMostOne, { x: [1], duals: [1] }, { x: [0], duals: [0] }],
    ["lp", atMostOne, { x: [1], duals: [1] }, { status: "PrimalInfeasible", duals: [1] }],
    ["lp", atMostOne, { x: [1], duals: [1] }, { status: "DualInfeasible", x: [1] }],
    ["qp", { P: [[1]], q: [-1] }, { x: [1], duals: [0] }, { x: [1.01], duals: [0] }],
  ])("believe no solver's word for %s: %#", async (template, instance, right, wrong) => {
    expect((await judge(template, instance, right)).status).toBe("optimal");
    expect((await judge(template, instance, wrong)).status).toBe("unsolved");
  });

  it.each([1, 8, 32, 63])("accept a P of rank %i that only rounding keeps from being semidefinite", (rank) => {
    const B = randomMatrix(seeded(rank), 64, rank);
    const P = B.map((left) => B.map((right) => dot(left, right)));
    expect(pose("qp", { id: "i", P, q: P[0] }).shape.n).toBe(64);
  });

  it.each([
    ["nnls", { A: [[1, 2], [3]], b: [1, 2] }, "Row 1 of A has 1 entries, and needs 2."],
    ["nnls", { A: identity }, "b is required."],
    ["nnls", { ...one, lambda: 1 }, "The template nnls has no lambda."],
    ["lasso", one, "lambda is required."],
    ["qp", { P: rows("1 2; 2 1"), q: [0, 0] }, "not positive semidefinite"],
    ["qp", { P: rows("1 0; 0 -1e-12"), q: [0, 0] }, "not positive semidefinite"],
    ["qp", { P: rows("1 1; 1 0.9999999999"), q: [0, 0] }, "not positive semidefinite"],
    ["qp", { P: rows("2 1; 0 2"), q: [0, 0] }, "not symmetric"],
    ["lp", { c: [1], h: [1] }, "h has 1 entries, and needs 0."],
  ])("refuse a malformed %s: %#", (template: any, instance, message) => {
    expect(() => pose(template, { id: "i", ...instance })).toThrow(message);
  });
});
