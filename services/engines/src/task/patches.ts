import type { VerifyTerms } from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import type { Message, Reply } from "../models/chat.ts";
import { Memory } from "./learning/memory.ts";
import { judgementOf, type Judgement } from "./patch-check.ts";
import { chat, findingsText, instructions, joined, quoted } from "./prompts.ts";
import { sourceText } from "./source-text.ts";
import type { Output, Seat, Task } from "./task.ts";

/** One seat's attempts, and the conversation that leads to the next. */
interface Lane {
  seat: Seat;
  messages: Message[];
  dependsOn: string[];
}

interface Attempt {
  lane: Lane;
  reply: Reply;
  patch: string;
  judgement: Judgement;
}

/** How many of each member's patches were found right or wrong. */
type Records = Record<string, { passed: number; failed: number } | undefined>;

/** The fenced diffs of a reply or, without any, all of it. */
function patchIn(text: string): string {
  // No line of a diff starts with a backtick.
  const blocks = text.split(/^`{3}.*\r?\n?/m).filter((_, at) => at % 2 === 1);
  const diffs = blocks.filter((body) => /^(diff --git|\+\+\+) /m.test(body));
  return diffs.length > 0 ? diffs.join("") : text.replace(/\n?$/, "\n");
}

/** Has patches written and judged. Equal patches are judged once. */
class Gate implements Disposable {
  readonly attempts: Attempt[] = [];
  readonly #task: Task;
  readonly #terms: VerifyTerms;
  readonly #judged = new Map<string, Promise<Judgement>>();
  readonly #decided = new AbortController();

  constructor(task: Task, terms: VerifyTerms) {
    this.#task = task;
    this.#terms = terms;
  }

  /** Each patch goes to be judged as it arrives. The verdicts are read in the lanes' order, up to the first pass. */
  async round(name: string, lanes: Lane[]): Promise<Attempt | undefined> {
    const pending = lanes.map((lane) => this.#attempt(name, lane));
    const ended = Promise.allSettled(pending);
    for (const next of pending) {
      const attempt = await next;
      if (!attempt) continue;
      this.attempts.push(attempt);
      if (attempt.judgement.check.status !== "PASS") continue;
      this.#decided.abort();
      await ended;
      return attempt;
    }
    return undefined;
  }

  async #attempt(round: string, lane: Lane): Promise<Attempt | undefined> {
    const unwanted = this.#decided.signal;
    const reply = await this.#task.call({ ...lane, id: `${round}/${lane.seat.id}`, role: "candidate", unwanted });
    if (reply.status !== "complete" || unwanted.aborted) return undefined;
    const patch = patchIn(reply.text);
    const digest = sha256Hex(patch);
    const judging = this.#judged.get(digest) ?? this.#judge(patch, digest, reply.id);
    this.#judged.set(digest, judging);
    const judgement = await judging;
    if (!judgement.check.nodes.includes(reply.id)) judgement.check.nodes.push(reply.id);
    return { lane, reply, patch, judgement };
  }

  async #judge(patch: string, digest: string, node: string): Promise<Judgement> {
    const { job, checks } = this.#task;
    job.progress(`${node}: running the tests`);
    const { run } = await job.child(
      `patch-${digest.slice(0, 16)}`,
      "verify",
      { ...this.#terms, patch },
      this.#decided.signal,
    );
    const judgement = judgementOf(run, { digest: `sha256:${digest}`, command: this.#terms.test }, node);
    checks.push(judgement.check);
    return judgement;
  }

  [Symbol.dispose](): void {
    this.#decided.abort();
  }
}

/** Only a fault that the patch may have caused is worth another call. */
function repairOf({ lane, reply, judgement: { run } }: Attempt): Lane[] {
  if (run.verdict !== "FAILED" && run.verdict !== "INCONCLUSIVE") return [];
  const verdict = joined(
    `The tests were run. Verdict: ${run.verdict}.`,
    findingsText(run.findings),
    instructions.repair,
  );
  const messages: Message[] = [
    ...lane.messages,
    { role: "assistant", text: reply.text },
    { role: "user", text: verdict },
  ];
  return [{ seat: lane.seat, messages, dependsOn: [reply.id] }];
}

function record(records: Records, attempts: Attempt[]): void {
  for (const { lane, judgement } of attempts) {
    const { status, cause } = judgement.check;
    const tally = (records[lane.seat.name] ??= { passed: 0, failed: 0 });
    if (status === "PASS") tally.passed++;
    if (cause === "CandidateCaused") tally.failed++;
  }
}

/** Has each seat write a patch, and gives the first that the verify engine passes. `notes` are what subtasks found. */
export async function runPatches(
  task: Task,
  terms: VerifyTerms,
  { seats, notes }: { seats: Seat[]; notes: Output },
): Promise<Output & { passRate: number }> {
  const { spec, job } = task;
  const memory = new Memory<Records>(job, `patches/v1/${spec.domain ?? ""}`, () => ({}));
  const records = await memory.recall();
  const chance = ({ name }: Seat): number => {
    const { passed = 0, failed = 0 } = records[name] ?? {};
    return (passed + 1) / (passed + failed + 2);
  };
  const found = notes.text !== null && quoted([{ label: "Notes", text: notes.text }]);
  const tests = `The tests are run with: ${terms.test.join(" ")}`;
  const messages = chat(instructions.patch, task.question, found, await sourceText(task, terms), tests);
  let lanes = seats
    .toSorted((a, b) => chance(b) - chance(a))
    .map((seat) => ({ seat, messages, dependsOn: notes.nodes }));

  using gate = new Gate(task, terms);
  let winner: Attempt | undefined;
  for (let round = 0; round <= spec.maxRepairs && !winner; round++) {
    const before = gate.attempts.length;
    for (const wave of spec.economy ? lanes.map((lane) => [lane]) : [lanes]) {
      winner ??= await gate.round(round === 0 ? "candidate" : `repair-${round}`, wave);
    }
    lanes = gate.attempts.slice(before).flatMap(repairOf);
  }
  await memory.learn((state) => record(state, gate.attempts));
  const confidenceNote = "Tests decide here, so read the verdict.";
  const passRate = Math.max(0, ...gate.attempts.map(({ judgement }) => judgement.passRate));
  if (winner) {
    await job.artifact("patch.diff", "text/x-diff", winner.patch);
    return { text: winner.patch, nodes: [winner.reply.id], confidenceNote, passRate };
  }
  for (const { run } of gate.attempts.map(({ judgement }) => judgement)) {
    if (run.verdict === "NOT_RUN") for (const { code, message } of run.findings) task.note(code, message);
  }
  return { text: null, nodes: [], confidenceNote, passRate };
}
