import { describe, expect, it } from "vitest";
import { chooseTopology, graphOf, orchestrationValue, parseRunSpec, ruleFor } from "../src/index.ts";

/** Edges such as "ab ac" between one-letter subtasks. */
function graph(ids: string, edges: string, coupling?: any) {
  const dependencies = (edges.match(/\w\w/g) ?? []).map((edge) => ({ from: edge[0]!, to: edge[1]!, coupling }));
  return { subtasks: ids.split("").map((id) => ({ id, prompt: id })), dependencies };
}

describe("routing", () => {
  it.each([
    ["no edges", graph("abc", ""), "parallel"],
    ["a chain", graph("abcdef", "ab bc cd de ef", "critical"), "sequential"],
    ["a weak diamond", graph("abcd", "ab ac bd cd", "weak"), "hybrid"],
    ["three weak children", graph("abcd", "ab ac ad", "weak"), "parallel"],
    ["four strong children", graph("abcde", "ab ac ad ae"), "hybrid"],
    ["five strong children", graph("abcdef", "ab ac ad ae af"), "hierarchical"],
    [
      "a coupling whose sum errs above 0.6",
      graph("abcdefghijk", "ab ac ad ae af ag ah ai aj ak", 0.6000000000000001),
      "parallel",
    ],
  ])("of %s", (_, input, topology) => expect(ruleFor(graphOf(input).measures).topology).toBe(topology));

  it("puts a node after its deepest predecessor, and finds the costliest path", () => {
    const subtasks = [
      { id: "d", dependsOn: ["a", "c"] },
      { id: "a", estimatedTokens: 50 },
      { id: "b", estimatedTokens: 10 },
      { id: "c", estimatedTokens: 10, dependsOn: ["b"] },
    ];
    const { layers, measures } = graphOf({ subtasks });
    expect(layers.map((layer) => layer.map(({ id }) => id).join(""))).toEqual(["ab", "c", "d"]);
    expect(measures).toEqual({ nodes: 4, edges: 3, width: 2, coupling: 0.7, depth: 51, tokens: 71 });
    expect(ruleFor(measures, { nodes: 3 }).topology).toBe("hierarchical");
  });

  const one = graphOf({ subtasks: [{ id: "a", estimatedTokens: 1000 }] }).measures;
  it.each([
    [1, undefined, "parallel"],
    [2, undefined, "multi_model_ensemble"],
    [2, false, "parallel"],
    [1, true, "multi_model_ensemble"],
  ])("of one node with %i seats and the preference %s", (seats, preferEnsembleSingleton, topology) => {
    expect(chooseTopology(one, { seats, preferEnsembleSingleton }).topology).toBe(topology);
  });

  it.each([
    ["parallel", {}, { spend: "no_extra_spend", advice: "proceed", extraTokens: 0 }],
    ["hierarchical", {}, { spend: "structural_spend", advice: "proceed" }],
    ["multi_model_ensemble", {}, { spend: "replication_unproven", advice: "measure_first", extraCostUsd: null }],
    ["multi_model_ensemble", { measuredQualityGain: 0.01, minQualityGain: 0.02 }, { advice: "downshift" }],
    [
      "multi_turn_debate",
      { measuredQualityGain: 0.1, price: { input: 1, output: 8 } },
      { spend: "replication_supported", calls: 6, extraCostUsd: 0.04 },
    ],
  ] as const)("prices %s with %j", (topology, pricing, value) => {
    expect(orchestrationValue(topology, one, { seats: 3, ...pricing })).toMatchObject(value);
  });
});

const verify = { source: { files: {} }, test: ["true"] };
it.each([
  [{}, "prompt: is required, unless"],
  [{ prompt: " " }, "prompt: is empty"],
  [{ prompt: "?", apiKey: "x" }, 'unknown field "apiKey"'],
  [{ prompt: "?", ensemble: [{ baseUrl: "x" }] }, 'unknown field "baseUrl"'],
  [{ prompt: "?", provider: "acme" }, "provider: Invalid option"],
  [graph("abcd", "ab bc cb cd"), "wait on each other: b → c → b"],
  [graph("a", "aa"), "a → a"],
  [graph("aa", ""), 'the id "a" is used twice'],
  [graph("ab", "ab ab"), '"b" depends on "a" twice'],
  [graph("ab", "xb"), '"b" depends on "x", which is no'],
  [graph("ab", "ax"), 'leads to "x", which is no'],
  [graph("ab", "ab", "tight"), "must be a number from 0 to 1, or none"],
  [{ ...graph("ab", ""), topology: "multi_turn_debate" }, "topology: is for one task"],
  [{ prompt: "?", minConfidence: 0.9 }, "minConfidence: needs a vote"],
  [{ prompt: "?", budget: { maxCostUsd: 1 } }, "every model needs a price"],
  [{ prompt: "?", samples: 9, ensemble: [{}, {}] }, "over 16 attempts"],
  [{ prompt: "?", verify, goldLabel: 1 }, "goldLabel: cannot go with verify"],
  [{ prompt: "?", verify: { ...verify, setupAfterPatch: true } }, "verify.setupAfterPatch: needs setup"],
])("refuses task %#", (task, message) => expect(() => parseRunSpec({ task })).toThrow(message));
