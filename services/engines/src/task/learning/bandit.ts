import { dot, plus, type Vector } from "../../math/vectors.ts";
import { diagonal, plusOuter, solve } from "./algebra.ts";

/** One arm of LinUCB: a ridge regression of reward on the features and a constant. */
export interface Arm {
  covariance: Vector[];
  rewards: Vector;
}

function untried(size: number): Arm {
  return { covariance: diagonal(size, 1), rewards: Array.from({ length: size }, () => 0) };
}

export function rewarded(arm: Arm | undefined, features: Vector, reward: number): Arm {
  const x = [1, ...features];
  const { covariance, rewards } = arm ?? untried(x.length);
  return { covariance: plusOuter(covariance, x), rewards: plus(rewards, x, reward) };
}

/** The reward to expect, and the most that could be hoped for, given how little has been seen. */
export function outlook(arm: Arm | undefined, features: Vector): { expected: number; upperBound: number } {
  const x = [1, ...features];
  const { covariance, rewards } = arm ?? untried(x.length);
  const solved = solve(covariance, x);
  const expected = dot(solved, rewards);
  return { expected, upperBound: expected + Math.sqrt(dot(solved, x)) };
}
