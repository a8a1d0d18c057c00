// The Python packages behind the mathematics engines, called as their manuals advise, without runassay.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { placeOf, pythonPart } from "@runassay/engines/math/parts";
import { median } from "./measure.ts";

/** `code` defines `answer(item)`. Imports, and a first answer, come before the clock starts. */
function loop(part: "atlas" | "convex", code: string, items: object[], rounds: number) {
  const program = `
import json, sys, time
items = json.load(sys.stdin)
${code}
answer(items[0])
times = []
for _ in range(${rounds}):
    start = time.perf_counter()
    answers = [answer(item) for item in items]
    times.append(1000 * (time.perf_counter() - start))
print(json.dumps({"times": times, "answers": answers}))`;
  const python = join(placeOf(pythonPart(part), process.env), "bin/python");
  const options = { input: JSON.stringify(items), env: { OPENBLAS_NUM_THREADS: "1" }, encoding: "utf8" } as const;
  const { times, answers } = JSON.parse(execFileSync(python, ["-I", "-c", program], options));
  return { ms: median(times), answers: answers as any[] };
}

/** One parametrised problem, compiled once. The answers are the objectives. */
export const byCvxpy = (items: { A: number[][]; b: number[] }[], rounds = 1) =>
  loop(
    "convex",
    `
import cvxpy as cp, numpy as np
m, n = np.shape(items[0]["A"])
A, b, x = cp.Parameter((m, n)), cp.Parameter(m), cp.Variable(n)
problem = cp.Problem(cp.Minimize(cp.sum_squares(A @ x - b)), [x >= 0])
def answer(item):
    A.value, b.value = np.array(item["A"]), np.array(item["b"])
    return problem.solve(solver="CLARABEL")`,
    items,
    rounds,
  );

/** The answers are Atlas's outcomes. SymPy's cache is emptied, since the rounds repeat their items. */
export const byAtlas = (items: { property: string; coefficients: string[] }[], rounds = 1) =>
  loop(
    "atlas",
    `
import geometric_function_atlas as atlas, sympy
z = sympy.Symbol("z")
def answer(item):
    if item is items[0]:
        sympy.core.cache.clear_cache()
    terms = (sympy.Rational(text) * z**degree for degree, text in enumerate(item["coefficients"], start=2))
    return atlas.verify_function(closed_form=sympy.Add(z, *terms), property=item["property"], max_cost="rigorous").outcome`,
    items,
    rounds,
  );
