import type { Reply } from "../models/chat.ts";
import type { Ballot } from "./learning/reliability.ts";
import type { Seat } from "./task.ts";

export interface Candidate extends Ballot {
  seat: Seat;
  reply: Reply;
}

export interface Group {
  answer: string;
  /** In the order that their members are declared. */
  supporters: Candidate[];
  score: number;
}

/** Weights that differ by less than this are equal: the rest is the fit's rounding. */
export const margin = 1e-6;

/** The answers by their supporters' total weight. Of equal ones, that of the earlier member comes first. */
export function tally(candidates: Candidate[], weightOf: (member: string) => number): Group[] {
  const groups = [...Map.groupBy(candidates, ({ answer }) => answer)].flatMap(([answer, supporters]) => {
    const score = supporters.reduce((sum, { member }) => sum + weightOf(member), 0);
    return answer === undefined ? [] : [{ answer, supporters, score }];
  });
  return groups.toSorted((a, b) => (Math.abs(a.score - b.score) < margin ? 0 : b.score - a.score));
}

/**
 * How many more of the waiting seats must be heard before the vote can be settled, if they all side
 * with the leader; 0 if it is settled already, whatever they say.
 */
export function seatsToSettle(groups: Group[], waitingWeights: number[]): number {
  let lead = (groups[0]?.score ?? 0) - Math.max(0, groups[1]?.score ?? 0);
  // A seat of negative weight moves the vote as far, by siding with the leader.
  let swing = waitingWeights.reduce((sum, weight) => sum + Math.abs(weight), 0);
  for (const [heard, weight] of waitingWeights.entries()) {
    if (lead > swing + margin) return heard;
    lead += weight;
    swing -= Math.abs(weight);
  }
  return waitingWeights.length;
}
