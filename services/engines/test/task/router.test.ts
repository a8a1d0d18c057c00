import type { GraphTopology } from "@runassay/core";
import { expect, it } from "vitest";
import { inBatches } from "../../../../test/support/paired.ts";
import { openTasks } from "../../../../test/support/tasks.ts";
import { wilsonLowerBound } from "../../src/task/learning/bayes.ts";
import { blankRouter, observe, route, type Observation } from "../../src/task/learning/router.ts";
import { settingsOf } from "../../src/task/settings.ts";

const [small, large] = [
  [0, 0],
  [3, 1],
];
const seen = (count: number, features: number[], topology: GraphTopology, quality = 1, source = "gold_label") =>
  Array.from({ length: count }, () => ({ features, topology, quality, source }) as Observation);

/** Small graphs did well in turn and large ones with a lead, but for `odd` of each. */
const history = (odd = 0, source?: string) => [
  ...seen(25 - odd, small, "sequential", 1, source),
  ...seen(odd, large, "sequential", 1, source),
  ...seen(25 - odd, large, "hierarchical", 1, source),
  ...seen(odd, small, "hierarchical", 1, source),
];

function routed(observations: Observation[], knobs: Record<string, string>) {
  const settings = settingsOf(
    Object.fromEntries(Object.entries(knobs).map(([name, value]) => [`RUNASSAY_ROUTER_${name}`, value])),
  );
  const state = blankRouter();
  for (const observation of observations) observe(state, observation, settings);
  const asked = { features: large, byRules: { topology: "hybrid" as const, reason: "" }, draw: 0.5 };
  const { source, topology } = route(JSON.parse(JSON.stringify(state)), asked, settings);
  return `${source} ${topology}`;
}

const onlyFailures = [
  ...seen(20, small, "sequential"),
  ...seen(5, small, "parallel"),
  ...seen(25, large, "sequential", 0),
];
const lenient = { MIN_LOO_ACCURACY: "0.5", MIN_POSTERIOR: "0.9" };

it.each([
  ["nothing learned", [], {}, "rules hybrid"],
  ["a clear history", history(), {}, "learned hierarchical"],
  ["verified outcomes", history(0, "verification"), {}, "learned hierarchical"],
  ["self-consistency alone", history(0, "self_consistency"), {}, "rules hybrid"],
  ["unrecorded sources", history(0, "unrecorded"), {}, "rules hybrid"],
  ["too few runs to retrain", history(), { RETRAIN_WINDOW: "51" }, "rules hybrid"],
  ["76% accuracy, by its point", history(6), {}, "learned hierarchical"],
  ["76% accuracy, in five folds", history(6), { CV: "kfold" }, "learned hierarchical"],
  ["76% accuracy, by Wilson's bound", history(6), { ACCURACY_GATE: "wilson" }, "rules hybrid"],
  ["a posterior that is too low", history(6), { MIN_POSTERIOR: "0.99" }, "rules hybrid"],
  ["a history that says nothing", history(12), {}, "rules hybrid"],
  ["one topology only", seen(50, large, "sequential"), {}, "rules hybrid"],
  ["a forgotten history", history(), { MAX_OBSERVATIONS: "25" }, "rules hybrid"],
  ["runs below the floor", history().map((each) => ({ ...each, quality: 0.4 })), {}, "rules hybrid"],
  ["failures, unused", onlyFailures, lenient, "rules hybrid"],
  ["failures, used", onlyFailures, { ...lenient, USE_FAILURE_EVIDENCE: "true" }, "learned parallel"],
  [
    "rules that did better",
    [...seen(30, large, "hierarchical", 0), ...history(), ...seen(3, large, "hybrid")],
    { RETRAIN_WINDOW: "80" },
    "rules hybrid",
  ],
  [
    "exploration, to what is untried",
    [...seen(9, large, "parallel", 0.5), ...seen(9, large, "sequential", 0), ...seen(9, large, "hybrid", 0)],
    { EXPLORATION_RATE: "0.6" },
    "exploration hierarchical",
  ],
])("routes after %s", (_, observations, knobs, expected) => expect(routed(observations, knobs)).toBe(expected));

it("gives Wilson's bound", () => expect(wilsonLowerBound(81, 263)).toBeCloseTo(0.2553, 4));

it("names a knob whose value is wrong", () => {
  expect(() => settingsOf({ RUNASSAY_ROUTER_CV: "some" })).toThrow(/ROUTER_CV/);
});

it("comes to route a tenant's graphs by their labelled outcomes", async () => {
  await using tasks = await openTasks(() => "A: 1", { RUNASSAY_ROUTER_RETRAIN_WINDOW: "6" });
  const graph = (ids: string) => ({
    subtasks: ids.split("").map((id) => ({ id, prompt: id })),
    outputExtractor: "final_answer" as const,
  });
  const lessons = [
    { ...graph("ab"), topology: "sequential" },
    { ...graph("abcde"), topology: "hierarchical" },
  ] as const;
  const runLessons = (more: object) =>
    inBatches([...lessons, ...lessons, ...lessons], 6, (spec) => tasks.run({ ...spec, ...more }));
  await runLessons({});
  expect((await tasks.run(graph("vwxyz"))).result).toMatchObject({ topology: "parallel", route: { source: "rules" } });
  await runLessons({ goldLabel: 1 });
  expect((await tasks.run(graph("vwxyz"))).result).toMatchObject({
    topology: "hierarchical",
    route: { source: "learned" },
  });
});
