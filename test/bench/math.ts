// The mathematics engines. Arguments choose among yamada, atlas and convex.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { engines } from "@runassay/engines";
import { decide } from "@runassay/engines/atlas/decision";
import { rationalOf } from "@runassay/engines/atlas/rational";
import { convex } from "@runassay/engines/convex/engine";
import { openLocal } from "../support/local.ts";
import { finish, randomMatrix, randomQuestion, seeded, yamadaCases, yamadaTable } from "../support/math-cases.ts";
import { median, timed } from "./lib/measure.ts";
import { byCvxpy } from "./lib/python.ts";
import { atLeast, atMost, figure, shown, table, type Row } from "./lib/report.ts";

const random = seeded(1);
const heavyCases = yamadaCases().filter(({ upstreamSeconds }) => upstreamSeconds > 1);

const parts = {
  // Each in a process of its own, so that the figure includes the compiler's warming up.
  yamada: async () =>
    heavyCases.map(({ id, upstreamSeconds }) => {
      const cpu = Number(execFileSync(process.execPath, [import.meta.filename], { env: { GRAPH: id } }));
      return atMost(`\`${id}\`, recorded at ${shown(upstreamSeconds, "s")} for KnottedGraph`, cpu, 450, "ms of CPU");
    }),

  async atlas() {
    async function decided(questions: ReturnType<typeof randomQuestion>[]) {
      const all = [];
      for (const { coefficients, property } of questions)
        all.push(await timed(() => finish(decide(coefficients.map(rationalOf), property))));
      return all;
    }
    const small = await decided(Array.from({ length: 1000 }, (_, k) => randomQuestion(random, 2 + (k % 7), k)));
    const rows = [atMost("Degree 2 to 8, median of 1,000", median(small.map(({ wall }) => wall)), 1, "ms")];

    const large = Array.from({ length: 40 }, (_, k) => randomQuestion(random, 64, k, 2 ** 40));
    const digits = () => Array.from({ length: 80 }, () => Math.floor(10 * random())).join("");
    const long = large.slice(0, 10).map((each) => ({
      ...each,
      coefficients: each.coefficients.map((text) => text.replace("/", `${digits()}/`) + digits()),
    }));
    const touching = { ...large[0]!, coefficients: [...Array.from({ length: 62 }, () => "0"), "1/64"] };
    for (const [name, questions] of Object.entries({
      "the slowest of 40 with 40-bit terms": large,
      "the slowest of 10 with unrelated 90-digit denominators": long,
      "z + z⁶⁴/64": [touching],
    })) {
      const cpus = (await decided(questions)).map(({ cpu }) => cpu);
      rows.push(atMost(`Degree 64: ${name}`, Math.max(...cpus), 1000, "ms of CPU"));
    }
    return rows;
  },

  async convex() {
    // The engine's part is solving and checking. A whole run also validates, stores and signs.
    let engineMs = NaN;
    const clocked: typeof convex = async (spec, job) => {
      const { value, wall } = await timed(() => convex(spec, job));
      engineMs = wall;
      return value;
    };
    await using local = await openLocal({ engines: { ...engines, convex: async () => clocked } });
    async function build(m: number, n: number, cacheHit: boolean) {
      const { value, wall } = await timed(() => local.run({ convex: { operation: "build", m, n } }));
      assert.equal(value.items[0]?.result?.cacheHit, cacheHit, value.summary);
      return wall;
    }
    await build(3, 2, false);
    const rows: Row[] = [
      atMost("Building a solver for 10 × 5", (await build(10, 5, false)) / 1000, 15, "s"),
      atMost("Building a solver for 64 × 64", (await build(64, 64, false)) / 1000, 15, "s"),
      figure("Asking for it again", await build(64, 64, true), "ms"),
    ];
    for (const [m, n] of [
      [3, 2],
      [10, 5],
    ]) {
      const rounds: Record<"engine" | "whole" | "cvxpy", number>[] = [];
      for (let batch = 0; batch < 3; batch++) {
        const items = Array.from({ length: 256 }, (_, k) => ({
          id: `i${k}`,
          A: randomMatrix(random, m, n),
          b: randomMatrix(random, 1, m)[0]!,
        }));
        const theirs = byCvxpy(items, 3);
        const agrees = ({ grade, result }: any, k: number) =>
          grade === "numerical_solution" && Math.abs(result.objective - theirs.answers[k]) < 1e-6;
        for (let round = 0; round < 7; round++) {
          const { value: run, wall } = await timed(() => local.run({ convex: { operation: "solve", items } }));
          assert.equal(run.items.filter(agrees).length, 256, run.summary);
          rounds.push({ engine: engineMs, whole: wall, cvxpy: theirs.ms });
        }
      }
      const [engine, whole, cvxpy] = ["engine", "whole", "cvxpy"].map((side) =>
        median(rounds.map((each) => each[side])),
      );
      rows.push(
        figure(`256 problems of ${m} × ${n}: CVXPY`, cvxpy, "ms"),
        atLeast(`Solved and checked, in ${shown(engine, "ms")}`, cvxpy / engine, 5, "times quicker"),
        atLeast(`As a whole run with its receipt, in ${shown(whole, "ms")}`, cvxpy / whole, 5, "times quicker"),
      );
    }
    return rows;
  },
};

const heavy = heavyCases.find(({ id }) => id === process.env.GRAPH);
if (heavy) {
  const { value, cpu } = await timed(() => yamadaTable({ graph: heavy, direction: heavy.direction }));
  assert.deepEqual(value, heavy.expected.normalized);
  console.log(cpu);
} else {
  const chosen = process.argv.slice(2);
  for (const [name, part] of Object.entries(parts))
    if (chosen.length === 0 || chosen.includes(name)) table(`\`${name}\``, await part());
}
