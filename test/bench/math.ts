// The mathematics engines. `--data DIR` takes the reference cases from DIR/math, if it has them; ONLY=NAME runs one part.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { engines } from "@runassay/engines";
import { decide } from "@runassay/engines/atlas/decision";
import { rationalOf } from "@runassay/engines/atlas/rational";
import { convex } from "@runassay/engines/convex/engine";
import { mathLimitsFrom } from "@runassay/engines/math/budget";
import { placeOf, pythonPart } from "@runassay/engines/math/parts";
import { diagramOf } from "@runassay/engines/yamada/diagram";
import { normalized, tableOf } from "@runassay/engines/yamada/polynomial";
import { yamadaOf } from "@runassay/engines/yamada/sweep";
import { view } from "@runassay/engines/yamada/view";
import { openLocal } from "../support/local.ts";
import { finish, graphItem, randomCoefficients, randomMatrix, seeded, yamadaCases } from "../support/math-cases.ts";

const { data = "" } = parseArgs({ options: { data: { type: "string" } } }).values;
const cases = yamadaCases(data && existsSync(join(data, "math")) ? join(data, "math") : undefined);
const random = seeded(1);
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;
const ms = (value: number) => `${value.toPrecision(3)} ms`;

async function timed<T>(task: () => T) {
  const [start, usage] = [performance.now(), process.cpuUsage()];
  const value = await task();
  const { user, system } = process.cpuUsage(usage);
  return { value, wall: performance.now() - start, cpu: (user + system) / 1000 };
}

/** CVXPY as its manual advises for a batch: one parametrised problem, compiled before the clock starts. */
const byCvxpy = `
import json, sys, time
import cvxpy as cp, numpy as np
items = json.load(sys.stdin)
m, n = np.shape(items[0]["A"])
A, b, x = cp.Parameter((m, n)), cp.Parameter(m), cp.Variable(n)
problem = cp.Problem(cp.Minimize(cp.sum_squares(A @ x - b)), [x >= 0])
def solve(item):
    A.value, b.value = np.array(item["A"]), np.array(item["b"])
    return problem.solve(solver="CLARABEL")
solve(items[0])
start, cpu = time.perf_counter(), time.process_time()
objectives = [solve(item) for item in items]
wall, cpu = time.perf_counter() - start, time.process_time() - cpu
print(json.dumps({"wall": 1000 * wall, "cpu": 1000 * cpu, "objectives": objectives}))`;

const parts = {
  async yamada() {
    // Each in a process of its own, so that the figure includes the compiler's warming up.
    for (const { id } of cases.filter(({ upstreamSeconds }) => upstreamSeconds > 1)) {
      execFileSync(process.execPath, process.argv.slice(1), { env: { ...process.env, GRAPH: id }, stdio: "inherit" });
    }
    await using local = await openLocal();
    const runs = [];
    for (let k = 0; k < 300; k++)
      runs.push(await timed(() => local.run({ yamada: { operation: "polynomial", items: [trefoil] } })));
    console.log(`one trefoil, as a whole local run: ${ms(median(runs.map(({ cpu }) => cpu)))} of CPU`);
  },

  async atlas() {
    const question = (degree: number, k: number, denominator?: number) => {
      const property = k % 2 ? ("convex" as const) : ("starlike" as const);
      return { id: `f${k}`, property, coefficients: randomCoefficients(random, degree, property, denominator) };
    };
    const decided = ({ coefficients, property }: ReturnType<typeof question>) =>
      timed(() => finish(decide(coefficients.map(rationalOf), property)));
    const small = Array.from({ length: 1000 }, (_, k) => question(2 + (k % 7), k));
    const times = [];
    for (const each of small) times.push((await decided(each)).wall);
    console.log(`exact decision, degree up to 8: median ${ms(median(times))} (target 1)`);

    const large = Array.from({ length: 40 }, (_, k) => question(64, k, 2 ** 40));
    const digits = () => Array.from({ length: 80 }, () => Math.floor(10 * random())).join("");
    const long = large.slice(0, 10).map((each) => ({
      ...each,
      coefficients: each.coefficients.map((text) => text.replace("/", `${digits()}/`) + digits()),
    }));
    const touching = { ...large[0]!, coefficients: [...Array.from({ length: 62 }, () => "0"), "1/64"] };
    for (const [name, list] of Object.entries({
      "40-bit terms": large,
      "unrelated 90-digit denominators": long,
      "z + z^64/64": [touching],
    })) {
      const cpus = [];
      for (const each of list) cpus.push((await decided(each)).cpu);
      console.log(`exact decision, degree 64, ${name}: at most ${ms(Math.max(...cpus))} of CPU (target 1000)`);
    }

    await using local = await openLocal();
    const items: any[] = [];
    for (let start = 0; start < small.length; start += 250) {
      items.push(
        ...(await local.run({ atlas: { operation: "verify_batch", items: small.slice(start, start + 250) } })).items,
      );
    }
    const count = (test: (item: any) => unknown) => items.filter(test).length;
    console.log(
      `${items.length} polynomials with Atlas: ${count(({ result }) => result?.holds)} hold,`,
      `${count(({ result }) => typeof result?.holds !== "boolean")} undecided, ${count(({ error }) => error)} contradictions or errors;`,
      `Atlas alone leaves ${count(({ result }) => result?.atlas.grade === "numerical_screen")} undecided`,
    );
  },

  async convex() {
    // The engine's part is solving and checking. A whole run also validates, stores and signs.
    let engine: any;
    const clocked: typeof convex = async (spec, job) => (engine = await timed(() => convex(spec, job))).value;
    await using local = await openLocal({ engines: { ...engines, convex: async () => clocked } });
    const build = (m: number, n: number) => timed(() => local.run({ convex: { operation: "build", m, n } }));
    await build(3, 2);
    for (const [m, n] of [
      [10, 5],
      [64, 64],
    ] as const) {
      const [fresh, again] = [await build(m, n), await build(m, n)];
      const hits = [fresh, again].map(({ value }) => value.items[0]!.result?.cacheHit).join(", ");
      console.log(
        `build ${m} × ${n}: ${(fresh.wall / 1000).toFixed(1)} s (target 15), again ${ms(again.wall)}; cache hits ${hits}`,
      );
    }
    const python = join(placeOf(pythonPart("convex"), process.env), "bin/python");
    for (const [m, n] of [
      [3, 2],
      [10, 5],
    ] as const) {
      const rounds: any[] = [];
      for (let round = 0; round < 9; round++) {
        const items = Array.from({ length: 256 }, (_, k) => ({
          id: `i${k}`,
          A: randomMatrix(random, m, n),
          b: randomMatrix(random, 1, m)[0]!,
        }));
        const ours = await timed(() => local.run({ convex: { operation: "solve", items } }));
        const theirs = JSON.parse(
          execFileSync(python, ["-I", "-c", byCvxpy], { input: JSON.stringify(items), encoding: "utf8" }),
        );
        const agrees = ({ grade, result }: any, k: number) =>
          grade === "numerical_solution" && Math.abs(result.objective - theirs.objectives[k]) < 1e-6;
        if (ours.value.items.filter(agrees).length !== 256) throw new Error(`The two disagree: ${ours.value.summary}`);
        rounds.push({ engine, ours, theirs });
      }
      const middle = (side: string, clock: string) => median(rounds.map((round) => round[side][clock]));
      const against = (side: string, clock: string) =>
        `${ms(middle(side, clock))}, ${(middle("theirs", clock) / middle(side, clock)).toFixed(1)} times`;
      console.log(
        `256 problems of ${m} × ${n}: CVXPY's loop takes ${ms(middle("theirs", "wall"))}, ${ms(middle("theirs", "cpu"))} of CPU`,
      );
      console.log(
        `  solved and checked: ${against("engine", "wall")} (target 5); as a whole run: ${against("ours", "wall")}`,
      );
      console.log(`  by CPU, without the solver's process: ${against("engine", "cpu")}; ${against("ours", "cpu")}`);
    }
  },
};

const trefoil = graphItem("trefoil-right");
const heavy = cases.find(({ id }) => id === process.env.GRAPH);
if (heavy) {
  const { value, cpu } = await timed(() => {
    const diagram = diagramOf(finish(view({ graph: heavy, direction: heavy.direction })));
    return tableOf(normalized(finish(yamadaOf(diagram, mathLimitsFrom({})))));
  });
  if (JSON.stringify(value) !== JSON.stringify(heavy.expected.normalized)) throw new Error(`${heavy.id} is wrong`);
  console.log(
    `${heavy.id}: ${ms(cpu)} of CPU (target 450), ${((1000 * heavy.upstreamSeconds) / cpu).toFixed(0)} times faster than recorded`,
  );
} else {
  for (const [name, part] of Object.entries(parts)) if ((process.env.ONLY ?? name) === name) await part();
  console.log(`load average ${loadavg()[0]!.toFixed(1)}`);
}
