import { text } from "node:stream/consumers";
import { SaxesParser } from "saxes";
import { afterAll, describe, expect, it } from "vitest";
import { openLocal } from "../../../../test/support/local.ts";
import { graphItem, graphView, randomGraph, seeded, yamadaCases } from "../../../../test/support/math-cases.ts";

const local = await openLocal();
afterAll(() => local[Symbol.asyncDispose]());

const items = async (spec: any): Promise<any[]> => (await local.run({ yamada: spec })).items;
const polynomial = (...entries: any[]) => items({ operation: "polynomial", items: entries });
const table = (coefficients: number[]) =>
  Object.fromEntries(coefficients.flatMap((value, exponent) => (value ? [[exponent, String(value)]] : [])));

/** Open polylines, each with a node at either end. */
function strands(...lines: number[][][]) {
  return {
    nodes: lines.flatMap((line, k) => [
      { id: `s${k}`, position: line[0] },
      { id: `t${k}`, position: line.at(-1) },
    ]),
    edges: lines.map((points, k) => ({ id: `e${k}`, source: `s${k}`, target: `t${k}`, points })),
  };
}
const fromAbove = async (graph: object) => (await items({ operation: "project", graph, direction: [0, 0, 1] }))[0];
const line = (points: string) => points.split(" ").map((point) => point.split(",").map(Number));
const across = line("-1,0,0 1,0,0");

describe("polynomial", () => {
  it("matches every reference case", async () => {
    const cases = yamadaCases();
    const computed = await polynomial(...cases.map(({ id }) => graphItem(id)));
    expect(
      computed.map(({ id, grade, result: { crossings, normalized } }) => ({ id, grade, crossings, normalized })),
    ).toEqual(cases.map(({ id, expected }) => ({ id, grade: "exact_computation", ...expected })));
  });

  it("chooses and records a direction, which gives the same result again", async () => {
    const cases = yamadaCases().filter(({ id }) => !id.startsWith("theta4"));
    const chosen = await polynomial(...cases.map(({ id, nodes, edges }) => ({ id, nodes, edges })));
    expect(chosen.map(({ result }) => result.normalized)).toEqual(cases.map(({ expected }) => expected.normalized));
    const heavy = chosen.find(({ id }) => id === "theta-heavy").result;
    expect(heavy.crossings).toBeLessThan(65);
    const [again] = await polynomial({ ...graphItem("theta-heavy"), direction: heavy.direction });
    expect(again.result.pdCode).toBe(heavy.pdCode);
  });

  it("keeps the conventions for the right-handed trefoil, and stores nothing for so small a run", async () => {
    const run = await local.run({ yamada: { operation: "polynomial", items: [graphItem("trefoil-right")] } });
    const result: any = run.items[0]!.result;
    expect(result).toMatchObject({ pdCode: "V[0,6];X[3,0,4,1];X[1,4,2,5];X[5,2,6,3]", projectionIndependent: true });
    expect(result.normalized).toEqual(table([1, 0, -1, -1, -1, 0, 0, 1, 1, 1, 1, 1]));
    expect([result.raw[-6], result.raw[5]]).toEqual(["1", "1"]);
    expect(result.crossingDetails.map(({ sign }: any) => sign)).toEqual([1, 1, 1]);
    expect(result.diagram.svg).toMatch(/^<svg/);
    expect(await local.api.listArtifacts(run.id)).toEqual([]);
  });

  it("handles no nodes, a lone node, and a node of high degree", async () => {
    const ends = [line("0,0,0")[0], line("9,0,0")[0]];
    const fan = {
      nodes: ends.map((position, k) => ({ id: `v${k}`, position })),
      edges: Array.from({ length: 60 }, (_, k) => ({
        id: `e${k}`,
        source: "v0",
        target: "v1",
        points: [ends[0], [4, k, 0], ends[1]],
      })),
    };
    const [none, lone, wide] = await polynomial(
      { id: "none", nodes: [], edges: [] },
      { id: "lone", nodes: fan.nodes.slice(1), edges: [] },
      { id: "wide", ...fan },
    );
    expect([none.result.raw, lone.result.raw, lone.result.pdCode]).toEqual([{ 0: "1" }, { 0: "-1" }, "V[]"]);
    // With s edges it is (σ + (-σ)^s) / (σ + 1), and σ is 3 at A = 1.
    const atOne = Object.values<string>(wide.result.raw).reduce((sum, value) => sum + BigInt(value), 0n);
    expect([atOne, wide.result.projectionIndependent]).toEqual([(3n + 3n ** 60n) / 4n, false]);
  });

  it.each([
    ["names a node that is not there", { target: "nowhere" }, /"nowhere"/],
    ["starts off its node", { points: line("1,1,1 40,0,0 0,40,0 0,0,0") }, /Point 0 of edge "e0"/],
    ["repeats a point", { points: line("0,0,0 40,0,0 40,0,0 0,40,0 0,0,0") }, /repeats its point 1/],
  ])("ends Partial, naming the item, when an edge %s", async (_, change, message) => {
    const unknot = graphItem("unknot");
    const bad = { ...unknot, id: "bad", edges: [{ ...unknot.edges[0], ...change }] };
    const run = await local.run({ yamada: { operation: "polynomial", items: [bad, unknot] } });
    expect(run).toMatchObject({ phase: "Partial", result: { total: 2, done: 1, failed: 1 } });
    expect(run.summary).toContain("bad (INVALID_INPUT)");
    expect(run.items[0]!.error!.message).toMatch(message);
    expect(run.items[1]!.result!.normalized).toEqual(table([-1, -1, -1]));
  });

  it("refuses a hopeless sweep before it starts, and a diagram with too many crossings", async () => {
    const [wide, tangled] = await polynomial(
      { id: "wide", ...randomGraph(seeded(1), "0-1 0-1 0-1", 21), direction: [1, 2, 3] },
      { id: "tangled", ...randomGraph(seeded(1), "0-0", 200), direction: [1, 2, 3] },
    );
    expect(wide.error).toMatchObject({ code: "BUDGET_EXCEEDED", message: expect.stringMatching(/arcs wide/) });
    expect(tangled.error.code).toBe("TOO_LARGE");
  });

  it("holds a job to its memory", async () => {
    await using small = await openLocal({ env: { RUNASSAY_MATH_MEMORY_MB: "1" } });
    const entries = [
      { id: "wide", ...randomGraph(seeded(1), "0-1 0-1 0-1", 12), direction: [1, 2, 3] },
      graphItem("unknot"),
    ];
    const run = await small.run({ yamada: { operation: "polynomial", items: entries } });
    expect(run.phase).toBe("Partial");
    expect(run.items[0]!.error).toMatchObject({ code: "BUDGET_EXCEEDED", message: expect.stringMatching(/memory/) });
  });

  it.each([
    [{ items: [graphItem("unknot"), graphItem("unknot")] }, /items\[1\]\.id: repeats/],
    [{ items: [{ ...graphItem("unknot"), direction: [0, 0, 0] }] }, /must not be zero/],
    [{ items: [{ ...graphItem("unknot"), direction: [0, NaN, 1] }] }, /direction\[1\]/],
    [{ items: [graphItem("unknot")], graph: {} }, /unknown field "graph"/],
  ])("refuses a spec before a run exists: %#", async (spec, message) => {
    await expect(items({ operation: "polynomial", ...spec })).rejects.toThrow(message);
  });
});

describe("project", () => {
  it.each([
    ["a segment seen end on", [line("0,0,0 0,0,1")], "DEGENERATE_PROJECTION"],
    ["overlapping segments", [across, line("0,0,1 2,0,1")], "DEGENERATE_PROJECTION"],
    ["an edge that doubles back above itself", [line("0,0,0 2,0,0 1,0,1")], "DEGENERATE_PROJECTION"],
    ["a bend above a strand", [across, line("0,1,1 0,0,1 1,1,1")], "DEGENERATE_PROJECTION"],
    ["a node above a node", [across, line("1,0,1 2,2,1")], "DEGENERATE_PROJECTION"],
    ["three strands through a point", [across, line("0,-1,1 0,1,1"), line("-1,-1,2 1,1,2")], "DEGENERATE_PROJECTION"],
    ["strands that cross in space", [across, line("0,-1,-1 0,1,1")], "NOT_EMBEDDED"],
    ["a node on a strand", [across, line("0,0,0 0,1,1")], "NOT_EMBEDDED"],
    ["an edge that doubles back on itself", [line("0,0,0 2,0,0 1,0,0")], "NOT_EMBEDDED"],
    ["a meeting that a degenerate view hides", [line("0,0,-1 0,0,1"), across], "NOT_EMBEDDED"],
  ])("names %s", async (_, lines, code) => {
    const graph = strands(...lines);
    const { error } = await fromAbove(graph);
    expect(error).toMatchObject({ code, message: expect.stringMatching(/segment \d of edge "e0"/) });
    const suggested = /The direction (\[.*\]) works/.exec(error.message)?.[1];
    const [retried] = await items({ operation: "project", graph, direction: suggested && JSON.parse(suggested) });
    expect([suggested !== undefined, retried.error?.code]).toEqual(
      code === "NOT_EMBEDDED" ? [false, code] : [true, undefined],
    );
  });

  it.each([5e-324, -5e-324, 1e-17])(
    "tells over from under by a gap of %d, beside coordinates of 1e300",
    async (gap) => {
      const { result } = await fromAbove(strands(line("-1e300,0,0 1e300,0,0"), line(`0,-0.1,${gap} 0,0.3,${gap}`)));
      expect(result.crossingDetails).toEqual([
        gap > 0 ? { over: "e1", under: "e0", sign: -1 } : { over: "e0", under: "e1", sign: 1 },
      ]);
    },
  );

  it("draws a gap at each under-crossing, and keeps ids as text", async () => {
    const { graph, direction } = graphView("figure-eight");
    const id = '</title><script>&"\0';
    const run = await local.run({
      yamada: { operation: "project", graph: { ...graph, edges: [{ ...graph.edges[0], id }] }, direction },
    });
    const svg = await text(local.api.readArtifact(run.id, "diagrams/graph.svg"));
    const tags: any[] = [];
    const parser = new SaxesParser();
    parser.on("opentag", (tag) => tags.push(tag));
    parser.write(svg).close();
    expect(tags.map(({ name }) => name)).toEqual(["svg", "rect", "g", "path", "title", "circle", "title"]);
    expect(tags[3].attributes.d.match(/M/g)).toHaveLength(1 + 4);
    expect(svg).not.toContain("NaN");
  });
});

it.each([
  ["trefoil-right", "trefoil-left", { equal: false, mirrorEqual: true, conclusion: "not_equivalent" }],
  ["kinoshita-theta", "theta-planar", { equal: false, mirrorEqual: false, conclusion: "not_equivalent" }],
  ["trefoil-right", "trefoil-right-oblique", { equal: true, differingTerms: [], conclusion: "inconclusive" }],
  ["theta4-view-a", "theta4-view-b", { equal: false, conclusion: "inconclusive" }],
])("compares %s with %s", async (left, right, expected) => {
  const [{ result }] = await items({ operation: "compare", left: graphView(left), right: graphView(right) });
  expect(result).toMatchObject(expected);
});
