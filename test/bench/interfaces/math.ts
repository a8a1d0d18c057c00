import assert from "node:assert/strict";
import { decide } from "@runassay/engines/atlas/decision";
import { rationalOf } from "@runassay/engines/atlas/rational";
import { finish, randomGraph, randomMatrix, randomQuestion, yamadaTable } from "../../support/math-cases.ts";
import { medianMs } from "../lib/measure.ts";
import { byAtlas, byCvxpy } from "../lib/python.ts";
import { rounds, times, type Generate } from "./workload.ts";

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const atlas: Generate = (random, size) => {
  const items = times(size === "small" ? 1 : 100, (at) => randomQuestion(random, 8 - (at % 7), at));
  const { ms, answers } = byAtlas(items, rounds);
  const right = items.map(({ coefficients, property }, at) => [
    finish(decide(coefficients.map(rationalOf), property)).holds,
    answers[at],
  ]);
  return {
    input: `${counted(items.length, "polynomial")} of degree 8 or less`,
    baselineMs: ms,
    spec: () => ({ atlas: { operation: "verify_batch", items } }),
    check: (run) =>
      assert.deepEqual(
        run.items.map(({ result }) => [result.holds, result.atlas.outcome]),
        right,
      ),
  };
};

export const convex: Generate = (random, size) => {
  const items = times(size === "small" ? 1 : 250, (at) => ({
    id: `i${at}`,
    A: randomMatrix(random, 10, 5),
    b: randomMatrix(random, 1, 10)[0]!,
  }));
  const { ms, answers } = byCvxpy(items, rounds);
  return {
    input: `${counted(items.length, "problem")} of 10 × 5`,
    baselineMs: ms,
    spec: () => ({ convex: { operation: "solve", items } }),
    check: (run) =>
      answers.forEach((objective, at) => assert.ok(Math.abs(run.items[at].result.objective - objective) < 1e-6)),
  };
};

export const yamada: Generate = async (random, size) => {
  const items = times(size === "small" ? 1 : 100, (at) => ({ id: `g${at}`, ...randomGraph(random, "0-1 0-1 0-1", 4) }));
  // The polynomial is an invariant, so another view must give it too.
  const right = items.map((graph) => yamadaTable({ graph, direction: [random(), random(), 1] }));
  return {
    input: `${counted(items.length, "theta curve")} of 15 segments`,
    baselineMs: await medianMs(rounds, () => items.map((graph) => yamadaTable({ graph }))),
    spec: () => ({ yamada: { operation: "polynomial", items } }),
    check: (run) =>
      assert.deepEqual(
        run.items.map(({ result }) => result.normalized),
        right,
      ),
  };
};
