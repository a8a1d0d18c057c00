import { graphTopologies, type Choice, type GraphTopology, type Measures } from "@runassay/core";
import type { Vector } from "../../math/vectors.ts";
import type { Settings } from "../settings.ts";
import { best } from "./algebra.ts";
import { outlook, rewarded, type Arm } from "./bandit.ts";
import { classify, crossValidate, trained, wilsonLowerBound, type Classifier, type Lesson } from "./bayes.ts";

export interface Observation {
  features: Vector;
  topology: GraphTopology;
  /** From 0 to 1. */
  quality: number;
  source: "verification" | "gold_label" | "self_consistency" | "unrecorded";
}

export interface RouterState {
  /** Those that may be trained on. */
  observations: Observation[];
  /** The latest of the others, which are kept and never rewarded. */
  unrewarded: Observation[];
  sinceTraining: number;
  arms: Partial<Record<GraphTopology, Arm>>;
  model?: { classifier: Classifier; right: number; tested: number };
}

export const blankRouter = (): RouterState => ({ observations: [], unrewarded: [], sinceTraining: 0, arms: {} });

const unrewardedKept = 100;

export function featuresOf({ nodes, edges, width, coupling, depth, tokens }: Measures): Vector {
  const features = [Math.log(nodes), Math.log1p(edges), width / nodes, coupling, depth / tokens];
  return features.map((value) => Number(value.toFixed(3)));
}

function lessonsOf(observations: Observation[], settings: Settings): Lesson[] {
  const isGood = ({ quality }: Observation): boolean => quality >= settings.ROUTER_QUALITY_FLOOR;
  const proven = [...new Set(observations.filter(isGood).map(({ topology }) => topology))];
  const weigh = (weight: number): number => (settings.ROUTER_USE_QUALITY_WEIGHTS ? weight : 1);
  return observations.map((observation) => {
    const { features, topology, quality } = observation;
    if (isGood(observation)) {
      return { features, wanted: topology, examples: [{ features, topology, weight: weigh(quality) }] };
    }
    // A failure speaks for the other topologies that have ever done well.
    const others = settings.ROUTER_USE_FAILURE_EVIDENCE ? proven.filter((other) => other !== topology) : [];
    const examples = others.map((other) => ({ features, topology: other, weight: weigh(1 - quality) / others.length }));
    return { features, wanted: undefined, examples };
  });
}

export function observe(state: RouterState, observation: Observation, settings: Settings): void {
  const { features, topology, quality, source } = observation;
  if (source !== "verification" && source !== "gold_label") {
    state.unrewarded = [...state.unrewarded, observation].slice(-unrewardedKept);
    return;
  }
  state.observations = [...state.observations, observation].slice(-settings.ROUTER_MAX_OBSERVATIONS);
  state.arms[topology] = rewarded(state.arms[topology], features, quality);
  if (++state.sinceTraining < settings.ROUTER_RETRAIN_WINDOW) return;
  const lessons = lessonsOf(state.observations, settings);
  const folds = settings.ROUTER_CV === "loo" ? lessons.length : settings.ROUTER_KFOLD_K;
  state.model = { classifier: trained(lessons.flatMap(({ examples }) => examples)), ...crossValidate(lessons, folds) };
  state.sinceTraining = 0;
}

export interface Routed extends Choice<GraphTopology> {
  source: "rules" | "learned" | "exploration";
}

/** The rules' choice, unless what was learned has earned its place. `draw` is uniform from 0 to 1. */
export function route(
  { arms, model }: RouterState,
  { features, byRules, draw }: { features: Vector; byRules: Choice<GraphTopology>; draw: number },
  settings: Settings,
): Routed {
  const rules: Routed = { ...byRules, source: "rules" };
  if (draw < settings.ROUTER_EXPLORATION_RATE) {
    const topology = best(graphTopologies, (each) => outlook(arms[each], features).upperBound) ?? rules.topology;
    return { topology, source: "exploration", reason: "The router is trying the topology with the most promise." };
  }
  // A classifier of one class is always right about its own data, and knows nothing.
  if (!model || model.classifier.length < 2) return rules;
  const { right, tested } = model;
  const accuracy = settings.ROUTER_ACCURACY_GATE === "wilson" ? wilsonLowerBound(right, tested) : right / tested;
  const guess = classify(model.classifier, features);
  if (!guess || accuracy < settings.ROUTER_MIN_LOO_ACCURACY || guess.posterior < settings.ROUTER_MIN_POSTERIOR) {
    return rules;
  }
  // The classifier knows what was often good. The bandit knows whether it was better.
  const expected = (topology: GraphTopology): number => outlook(arms[topology], features).expected;
  if (expected(guess.topology) < expected(rules.topology)) return rules;
  const reason = `It did well on graphs like this one. In cross-validation the router was right on ${right} of ${tested} runs.`;
  return { topology: guess.topology, source: "learned", reason };
}
