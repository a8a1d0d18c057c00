import type { Topology } from "@runassay/core";
import { runGraph } from "../graph/run-graph.ts";
import type { Message } from "../models/chat.ts";
import { leastLabelledRuns, trustIn, type Reliability, type Trust } from "./learning/reliability.ts";
import { anonymous, chat, instructions, joined, quoted } from "./prompts.ts";
import { chooseAmong, type Mode } from "./synthesis.ts";
import type { Output, Seat, Step, Task } from "./task.ts";
import { seatsToSettle, tally, type Candidate } from "./vote.ts";

interface Round {
  name: string;
  dependsOn: string[];
  messages: Message[];
}

const namesOf = (seats: Seat[]): string[] => seats.map(({ name }) => name);
const votersOf = (candidates: Candidate[]): string[] => candidates.map(({ member }) => member);

const stepOf = ({ name, ...round }: Round, seat: Seat): Step => {
  return { ...round, id: `${name}/${seat.id}`, role: "candidate", seat };
};

async function hear(task: Task, seats: Seat[], round: Round): Promise<Candidate[]> {
  async function attempt(seat: Seat): Promise<Candidate> {
    const reply = await task.call(stepOf(round, seat));
    const read = task.extractor?.read ?? ((text: string) => text.trim().replace(/\s+/g, " "));
    return { seat, member: seat.name, reply, answer: reply.status === "complete" ? read(reply.text) : undefined };
  }
  const nodes = seats.map((seat) => ({ id: seat.id, dependsOn: [], run: () => attempt(seat) }));
  const heard = await runGraph(nodes, { concurrency: task.spec.concurrency, signal: task.job.signal });
  return seats.flatMap(({ id }) => heard.get(id) ?? []);
}

/** Calls the weightiest seats first, in waves, each the least that could settle the vote. */
async function hearEnough(task: Task, seats: Seat[], round: Round, reliability: Reliability): Promise<Candidate[]> {
  const { weightOf } = trustIn(reliability, namesOf(seats));
  const waiting = seats.toSorted((a, b) => weightOf(b.name) - weightOf(a.name));
  const heard: Candidate[] = [];
  const { minConfidence } = task.spec;
  function isSureOf(answer = ""): boolean {
    if (minConfidence === undefined) return true;
    const trust = trustIn(reliability, votersOf(heard));
    return (trust.probabilitiesOf(heard)?.get(answer) ?? -1) >= minConfidence;
  }
  while (waiting.length > 0) {
    const groups = tally(heard, weightOf);
    const needed = seatsToSettle(
      groups,
      waiting.map(({ name }) => weightOf(name)),
    );
    if (needed === 0 && isSureOf(groups[0]?.answer)) break;
    heard.push(...(await hear(task, waiting.splice(0, needed || 1), round)));
  }
  for (const seat of waiting) task.skip(stepOf(round, seat), "It could no longer change the answer.");
  return heard.toSorted((a, b) => seats.indexOf(a.seat) - seats.indexOf(b.seat));
}

/** A debate's second round, which shows each member the first round's replies. Undefined if there is nothing to debate. */
function rebuttalOf(task: Task, opening: Candidate[]): Round | undefined {
  const replies = opening.flatMap(({ reply, answer }) => (answer === undefined ? [] : [reply]));
  if (replies.length === 0) return undefined;
  const attempts = quoted(anonymous(replies.map(({ text }) => text)));
  const messages = chat(joined(instructions.debate, task.extractor?.instruction), task.question, attempts);
  return { name: "rebuttal", dependsOn: replies.map(({ id }) => id), messages };
}

function confidenceNote(task: Task, { labelledRuns }: Trust): string {
  if (!task.extractor) return "Free text gets no confidence. Give an outputExtractor.";
  return labelledRuns < leastLabelledRuns
    ? `Not calibrated: these members have ${labelledRuns} of the ${leastLabelledRuns} labelled runs needed. Give runs a goldLabel.`
    : `Calibrated on ${labelledRuns} labelled runs of these members.`;
}

export interface Voted extends Output {
  candidates: Candidate[];
}

/** Has the members attempt one task, and settles on an answer. */
export async function runEnsemble(
  task: Task,
  how: { topology: Topology; seats: Seat[]; mode: Mode; reliability: Reliability; dependsOn: string[] },
): Promise<Voted> {
  const { seats, mode, reliability, dependsOn } = how;
  let round: Round = { name: "candidate", dependsOn, messages: chat(task.extractor?.instruction, task.question) };
  const opening = how.topology === "multi_turn_debate" ? await hear(task, seats, round) : undefined;
  round = (opening && rebuttalOf(task, opening)) ?? round;
  const saves = task.spec.economy && task.extractor && mode.startsWith("robust");
  const candidates = await (saves ? hearEnough(task, seats, round, reliability) : hear(task, seats, round));

  const trust = trustIn(reliability, namesOf(seats));
  const groups = tally(candidates, trust.weightOf);
  // The answer is the whole ensemble's. The confidence can rest only on those who were heard.
  const heard = candidates.length === seats.length ? trust : trustIn(reliability, votersOf(candidates));
  const probabilities = heard.probabilitiesOf(candidates);
  const silent = candidates.filter(({ reply, answer }) => reply.status === "complete" && answer === undefined);
  if (silent.length > 0) {
    const ids = silent.map(({ reply }) => reply.id).join(", ");
    task.note("NO_ANSWER_IN_REPLY", `The extractor found no answer in ${ids}. Such a reply has no vote.`);
  }
  const chosen = await chooseAmong(task, groups, mode);
  return {
    ...chosen,
    candidates,
    degraded: silent.length > 0,
    votes: groups.map(({ answer, supporters }) => ({
      answer,
      count: supporters.length,
      nodes: supporters.map(({ reply }) => reply.id),
      probability: probabilities?.get(answer) ?? null,
    })),
    confidence: probabilities?.get(chosen.answer ?? ""),
    confidenceNote: confidenceNote(task, heard),
  };
}
