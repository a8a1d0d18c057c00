import type { GraphTopology } from "@runassay/core";
import { dot, plus, type Vector } from "../../math/vectors.ts";
import { best, softmax } from "./algebra.ts";

export interface Example {
  features: Vector;
  topology: GraphTopology;
  weight: number;
}

/** A topology's examples, as the sums from which means and variances follow. */
interface Moments {
  topology: GraphTopology;
  weight: number;
  sums: Vector;
  squares: Vector;
}

/** A Gaussian naive-Bayes classifier. */
export type Classifier = Moments[];

/** Keeps a feature that has never varied from deciding alone. */
const leastVariance = 0.01;

/** The classifier with the examples added or, with a sign of -1, taken out. */
export function trained(examples: Example[], from: Classifier = [], sign = 1): Classifier {
  const classes = new Map(from.map((moments) => [moments.topology, moments]));
  for (const { features, topology, weight } of examples) {
    const zero = features.map(() => 0);
    const before = classes.get(topology) ?? { weight: 0, sums: zero, squares: zero };
    classes.set(topology, {
      topology,
      weight: before.weight + sign * weight,
      sums: plus(before.sums, features, sign * weight),
      squares: plus(
        before.squares,
        features.map((value) => value ** 2),
        sign * weight,
      ),
    });
  }
  return [...classes.values()].filter(({ weight }) => weight > 1e-9);
}

function logLikelihood({ weight, sums, squares }: Moments, features: Vector): number {
  const terms = features.map((value, at) => {
    const mean = (sums[at] ?? 0) / weight;
    const variance = Math.max((squares[at] ?? 0) / weight - mean ** 2, leastVariance);
    return Math.log(variance) + (value - mean) ** 2 / variance;
  });
  return (
    Math.log(weight) -
    dot(
      terms,
      terms.map(() => 0.5),
    )
  );
}

export function classify(
  classifier: Classifier,
  features: Vector,
): { topology: GraphTopology; posterior: number } | undefined {
  const posteriors = softmax(classifier.map((moments) => logLikelihood(moments, features)));
  const options = classifier.map(({ topology }, at) => ({ topology, posterior: posteriors[at] ?? 0 }));
  return best(options, ({ posterior }) => posterior);
}

/** One run as the classifier learns from it, and the topology that it should name for it, if the run went well. */
export interface Lesson {
  features: Vector;
  examples: Example[];
  wanted: GraphTopology | undefined;
}

/** Tests each good run on a classifier that has not seen its fold. With as many folds as runs, that leaves one out. */
export function crossValidate(lessons: Lesson[], folds: number): { right: number; tested: number } {
  const whole = trained(lessons.flatMap(({ examples }) => examples));
  const score = { right: 0, tested: 0 };
  for (const fold of Map.groupBy(lessons, (_, at) => at % folds).values()) {
    const rest = trained(
      fold.flatMap(({ examples }) => examples),
      whole,
      -1,
    );
    for (const { features, wanted } of fold) {
      if (!wanted) continue;
      score.tested++;
      if (classify(rest, features)?.topology === wanted) score.right++;
    }
  }
  return score;
}

/** The lower end of Wilson's 95% interval. */
export function wilsonLowerBound(right: number, tested: number): number {
  const [z, share] = [1.959964, right / tested];
  const spread = z * Math.sqrt((share * (1 - share)) / tested + z ** 2 / (4 * tested ** 2));
  return (share + z ** 2 / (2 * tested) - spread) / (1 + z ** 2 / tested);
}
