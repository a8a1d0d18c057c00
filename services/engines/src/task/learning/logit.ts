import { dot, plus, type Vector } from "../../math/vectors.ts";
import { diagonal, plusOuter, softmax, solve } from "./algebra.ts";

/** A choice among options, each a vector of features, with one more that has none: "none of these". */
export interface Case {
  options: Vector[];
  /** The right option's place, or -1 for none of them. */
  right: number;
  count: number;
}

/** Each option's probability, and last that of none. */
export function probabilities(options: Vector[], weights: Vector): Vector {
  return softmax([...options.map((option) => dot(option, weights)), 0]);
}

/** Of the normal prior on each weight: wide, but it keeps a member who was always right from infinite weight. */
const priorPrecision = 0.25;

function loss(cases: Case[], weights: Vector, prior: Vector): number {
  const off = plus(weights, prior, -1);
  return cases.reduce(
    (sum, { options, right, count }) => sum - count * Math.log(probabilities(options, weights).at(right) ?? 0),
    (priorPrecision * dot(off, off)) / 2,
  );
}

function newtonStep(cases: Case[], weights: Vector, prior: Vector): Vector {
  const zero = weights.map(() => 0);
  let gradient = plus(zero, plus(prior, weights, -1), priorPrecision);
  let curvature = diagonal(weights.length, priorPrecision);
  for (const { options, right, count } of cases) {
    const shares = probabilities(options, weights);
    let expected = zero;
    for (const [at, option] of options.entries()) {
      expected = plus(expected, option, shares[at]);
      curvature = plusOuter(curvature, option, count * (shares[at] ?? 0));
    }
    curvature = plusOuter(curvature, expected, -count);
    gradient = plus(gradient, plus(options[right] ?? zero, expected, -1), count);
  }
  return solve(curvature, gradient);
}

/** Fits a conditional logit by Newton's method, halving any step that overshoots. */
export function fitLogit(cases: Case[], prior: Vector): Vector {
  let weights = prior;
  for (let round = 0; round < 50; round++) {
    const [step, before] = [newtonStep(cases, weights, prior), loss(cases, weights, prior)];
    if (dot(step, step) < 1e-8) break;
    let length = 1;
    while (length > 1e-6 && !(loss(cases, plus(weights, step, length), prior) <= before)) length /= 2;
    weights = plus(weights, step, length);
  }
  return weights;
}
