import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { Socket } from "node:net";
import { trustedJson } from "@runassay/mesh";
import { excessOf } from "../sandbox/processes.ts";
import { type Budget, overBudget } from "./budget.ts";
import { Failure } from "./failure.ts";
import { lastLines } from "./parts.ts";

/** A program of ours that answers each line with `{value}` or `{error}`, starts no other, and ends with its input. */
export interface Program {
  /** Processes with one key can stand in for each other. */
  key: string;
  title: string;
  start(): Promise<ChildProcessWithoutNullStreams>;
}

interface Request {
  line: string;
  reply: PromiseWithResolvers<string>;
}

const idleMs = 120_000;
const mostIdle = 8;
const lookEveryMs = 100;

/** A running process. Between jobs it has no listener, and does not keep this one alive. */
class Resident {
  static readonly #idle = new Set<Resident>();
  readonly key: string;
  readonly child: ChildProcessWithoutNullStreams;
  listener: { onLine(line: string): void; onEnd(complaint: string): void } | undefined;
  unfinishedLine = "";
  #expiry: NodeJS.Timeout | undefined;

  constructor(key: string, child: ChildProcessWithoutNullStreams) {
    this.key = key;
    this.child = child;
    let complaint = "";
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = chunk.split("\n");
      lines[0] = this.unfinishedLine + lines[0];
      this.unfinishedLine = lines.pop() ?? "";
      for (const line of lines) this.listener?.onLine(line);
    });
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => (complaint = lastLines(complaint + chunk)));
    // A write to a process that has ended is dealt with on "close".
    child.stdin.on("error", () => undefined);
    child.on("error", (error) => (complaint = error.message));
    child.on("exit", () => Resident.#idle.delete(this));
    child.on("close", (code, signal) => this.listener?.onEnd(`ended with ${signal ?? `status ${code}`}. ${complaint}`));
  }

  static wake(key: string): Resident | undefined {
    const resident = [...Resident.#idle].findLast((each) => each.key === key);
    if (!resident) return undefined;
    Resident.#idle.delete(resident);
    clearTimeout(resident.#expiry);
    resident.#hold("ref");
    return resident;
  }

  /** Lines that are sent together go in one write. */
  send(line: string): void {
    const { stdin } = this.child;
    if (!stdin.writableCorked) {
      stdin.cork();
      queueMicrotask(() => stdin.uncork());
    }
    stdin.write(line);
  }

  rest(): void {
    this.listener = undefined;
    this.#hold("unref");
    this.#expiry = setTimeout(() => this.kill(), idleMs).unref();
    if (Resident.#idle.add(this).size > mostIdle) [...Resident.#idle][0]?.kill();
  }

  kill(): void {
    this.listener = undefined;
    Resident.#idle.delete(this);
    this.child.kill("SIGKILL");
  }

  #hold(how: "ref" | "unref"): void {
    this.child[how]();
    for (const pipe of this.child.stdio) if (pipe instanceof Socket) pipe[how]();
  }
}

/**
 * One job's use of a program, within the job's budget. The process stays warm for the next job.
 * Requests may be sent ahead. If the process dies, only the one in hand fails, and another takes the rest.
 */
export class Conversation implements Disposable {
  readonly #program: Program;
  readonly #budget: Budget;
  readonly #pending: Request[] = [];
  readonly #watch = setInterval(() => this.#look(), lookEveryMs);
  #resident: Resident | undefined;
  #starting = false;

  constructor(program: Program, budget: Budget) {
    this.#program = program;
    this.#budget = budget;
  }

  /** Throws UPSTREAM_ERROR if the program refuses the request, or dies of it. */
  async ask<Value>(line: string): Promise<Value> {
    const request = { line: `${line}\n`, reply: Promise.withResolvers<string>() };
    this.#pending.push(request);
    if (this.#resident) this.#resident.send(request.line);
    else void this.#start();
    const reply = trustedJson<{ value: Value } | { error: string }>(await request.reply.promise);
    if ("error" in reply) throw new Failure("UPSTREAM_ERROR", `${this.#program.title} refused: ${reply.error}`);
    return reply.value;
  }

  [Symbol.dispose](): void {
    clearInterval(this.#watch);
    if (this.#pending.length > 0) this.#fail(new Error("the conversation is over"), Infinity);
    this.#resident?.rest();
    this.#resident = undefined;
  }

  async #start(): Promise<void> {
    if (this.#starting || this.#pending.length === 0) return;
    const { key, title } = this.#program;
    this.#starting = true;
    try {
      const resident = Resident.wake(key) ?? new Resident(key, await this.#program.start());
      if (this.#pending.length === 0) return resident.rest();
      resident.listener = {
        onLine: (line) => this.#pending.shift()?.reply.resolve(line),
        onEnd: (how) => this.#fail(new Failure("UPSTREAM_ERROR", `${title} ${how}`.trim()), 1),
      };
      for (const { line } of this.#pending) resident.send(line);
      this.#resident = resident;
    } catch (error) {
      this.#fail(error, Infinity);
    } finally {
      this.#starting = false;
    }
  }

  #fail(error: unknown, count: number): void {
    this.#resident?.kill();
    this.#resident = undefined;
    for (const { reply } of this.#pending.splice(0, count)) reply.reject(error);
    void this.#start();
  }

  #look(): void {
    if (this.#pending.length === 0) return;
    const { limits } = this.#budget;
    try {
      this.#budget.remainingMs();
    } catch (error) {
      return this.#fail(error, Infinity);
    }
    if (!this.#resident) return;
    const { child, unfinishedLine } = this.#resident;
    const excess = unfinishedLine.length > limits.outputBytes ? "output" : excessOf([`/proc/${child.pid}`], limits);
    if (excess) this.#fail(overBudget(excess, limits), 1);
  }
}
