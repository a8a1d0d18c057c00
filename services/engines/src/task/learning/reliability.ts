import type { Vector } from "../../math/vectors.ts";
import { fitLogit, probabilities, type Case } from "./logit.ts";

/** With fewer labelled runs than this, no confidence is given and every vote counts alike. */
export const leastLabelledRuns = 30;

/** Past this, an ensemble's counts are halved, so that a model which changes is followed. */
const mostLabelledRuns = 4000;
const mostEnsembles = 32;

/** One seat's answer. `member` is the provider and model, which several seats may share. */
export interface Ballot {
  member: string;
  answer: string | undefined;
}

/**
 * The labelled runs of one ensemble, counted by who agreed with whom. A pattern has a character for
 * each seat: "+" was right, "-" abstained, and a letter stands for each wrong answer. No text is kept.
 */
interface EnsembleRecord {
  members: string[];
  patterns: Record<string, number>;
}

export type Reliability = EnsembleRecord[];

const total = (counts: number[]): number => counts.reduce((sum, count) => sum + count, 0);

function patternOf(answers: (string | undefined)[], right: string): string {
  const wrong = [...new Set(answers)].filter((answer) => answer !== undefined && answer !== right);
  const mark = (answer: string): string => (answer === right ? "+" : (10 + wrong.indexOf(answer)).toString(36));
  return answers.map((answer) => (answer === undefined ? "-" : mark(answer))).join("");
}

export function recordOutcome(reliability: Reliability, ballots: Ballot[], right: string): void {
  const sorted = ballots.toSorted((a, b) => (a.member < b.member ? -1 : Number(a.member > b.member)));
  const members = sorted.map(({ member }) => member);
  const known = reliability.findIndex((record) => record.members.join("\n") === members.join("\n"));
  const [record = { members, patterns: {} }] = known < 0 ? [] : reliability.splice(known, 1);
  const pattern = patternOf(
    sorted.map(({ answer }) => answer),
    right,
  );
  record.patterns[pattern] = (record.patterns[pattern] ?? 0) + 1;
  if (total(Object.values(record.patterns)) > mostLabelledRuns) {
    const halved = Object.entries(record.patterns).map(([key, count]) => [key, count / 2] as const);
    record.patterns = Object.fromEntries(halved.filter(([, count]) => count >= 0.5));
  }
  reliability.unshift(record);
  reliability.splice(mostEnsembles);
}

/** Where each wanted seat sits in a record; undefined unless all of them took part. */
function placesIn({ members }: EnsembleRecord, wanted: string[]): number[] | undefined {
  const places: number[] = [];
  for (const member of wanted) places.push(members.findIndex((name, at) => name === member && !places.includes(at)));
  return places.includes(-1) ? undefined : places;
}

/** An answer's features: a constant, then how many of each member's seats gave it. */
function featuresOf(answer: string, ballots: Ballot[], members: string[]): Vector {
  const supporters = ballots.filter((ballot) => ballot.answer === answer);
  return [1, ...members.map((member) => supporters.filter((ballot) => ballot.member === member).length)];
}

const answersOf = (ballots: Ballot[]): string[] => [...new Set(ballots.flatMap(({ answer }) => answer ?? []))];

export interface Trust {
  labelledRuns: number;
  /** What one vote of the member adds to an answer's log odds, or 1 while too little is known. */
  weightOf: (member: string) => number;
  /** Each answer's probability of being right, once enough is known. */
  probabilitiesOf(ballots: Ballot[]): Map<string, number> | undefined;
}

/**
 * Fits a conditional logit over the answers' supporters, for just these seats. It draws on every
 * labelled run in which all of them took part, as though no one else had: so the probabilities
 * hold for this ensemble, whose members' errors may well go together.
 */
export function trustIn(reliability: Reliability, seats: string[]): Trust {
  const members = [...new Set(seats)];
  const cases = reliability.flatMap((record): Case[] => {
    const places = placesIn(record, seats);
    if (!places) return [];
    return Object.entries(record.patterns).map(([pattern, count]) => {
      const marks = places.map((place) => pattern[place]);
      const ballots = seats.map((member, at) => ({ member, answer: marks[at] === "-" ? undefined : marks[at] }));
      const answers = answersOf(ballots);
      const options = answers.map((answer) => featuresOf(answer, ballots, members));
      return { options, right: answers.indexOf("+"), count };
    });
  });
  const labelledRuns = Math.round(total(cases.map(({ count }) => count)));
  if (labelledRuns < leastLabelledRuns) return { labelledRuns, weightOf: () => 1, probabilitiesOf: () => undefined };
  const weights = fitLogit(cases, [-1, ...members.map(() => 1)]);
  return {
    labelledRuns,
    weightOf: (member) => weights[1 + members.indexOf(member)] ?? 0,
    probabilitiesOf(ballots) {
      const answers = answersOf(ballots);
      const shares = probabilities(
        answers.map((answer) => featuresOf(answer, ballots, members)),
        weights,
      );
      return new Map(answers.map((answer, at) => [answer, shares[at] ?? 0]));
    },
  };
}
