import { setImmediate } from "node:timers/promises";
import { defaultLimits, limits, parseInput } from "@runassay/core";
import * as z from "zod";
import { describeEnding, type Limit, type Limits, overLimit } from "../sandbox/command.ts";
import { Failure } from "./failure.ts";

/** A computation that yields now and then, so that it can be paused and stopped. */
export type Work<T> = Generator<void, T, void>;

const MiB = 1024 * 1024;
/** How long work may hold the event loop. */
const turnMs = 10;

const Count = z.coerce.number().int().positive();
const Settings = z.object({
  RUNASSAY_MATH_SECONDS: Count.max(limits.mathSeconds).default(defaultLimits.RUNASSAY_MATH_SECONDS),
  RUNASSAY_MATH_BUILD_SECONDS: Count.max(limits.mathSeconds).default(defaultLimits.RUNASSAY_MATH_BUILD_SECONDS),
  RUNASSAY_MATH_MEMORY_MB: Count.default(defaultLimits.RUNASSAY_MATH_MEMORY_MB),
  RUNASSAY_MATH_PROCESSES: Count.default(defaultLimits.RUNASSAY_MATH_PROCESSES),
  RUNASSAY_MATH_OUTPUT_MB: Count.default(defaultLimits.RUNASSAY_MATH_OUTPUT_MB),
});

export function mathLimitsFrom(env: NodeJS.ProcessEnv, purpose: "job" | "build" = "job"): Limits {
  const settings = parseInput(Settings, env);
  return {
    seconds: purpose === "job" ? settings.RUNASSAY_MATH_SECONDS : settings.RUNASSAY_MATH_BUILD_SECONDS,
    memoryBytes: settings.RUNASSAY_MATH_MEMORY_MB * MiB,
    processes: settings.RUNASSAY_MATH_PROCESSES,
    outputBytes: settings.RUNASSAY_MATH_OUTPUT_MB * MiB,
  };
}

export function overBudget(limit: Limit, allowed: Limits): Failure {
  const advice = "Send less at a time, or ask for a larger budget.";
  return new Failure("BUDGET_EXCEEDED", `The job ${describeEnding(overLimit(limit, allowed))}. ${advice}`);
}

/** What one job may still spend. */
export class Budget {
  readonly limits: Limits;
  readonly signal: AbortSignal;
  #deadline: number;
  #stoppedAt: number | undefined;
  #turnEnd = performance.now() + turnMs;
  #outputBytes = 0;

  constructor({ env, signal }: { env: NodeJS.ProcessEnv; signal: AbortSignal }) {
    this.limits = mathLimitsFrom(env);
    this.signal = signal;
    this.#deadline = performance.now() + this.limits.seconds * 1000;
  }

  /** Throws if the job is stopped or out of time. */
  remainingMs(): number {
    this.signal.throwIfAborted();
    const left = this.#deadline - (this.#stoppedAt ?? performance.now());
    if (left <= 0) throw overBudget("time", this.limits);
    return left;
  }

  spendOutput(bytes: number): void {
    if (this.#outputBytes + bytes > this.limits.outputBytes) throw overBudget("output", this.limits);
    this.#outputBytes += bytes;
  }

  /** Stops the clock for a wait that has a budget of its own, such as a build. */
  async apart<T>(wait: () => Promise<T>): Promise<T> {
    const start = (this.#stoppedAt = performance.now());
    try {
      return await wait();
    } finally {
      this.#deadline += performance.now() - start;
      this.#stoppedAt = undefined;
    }
  }

  /** Lets other work run, if this job has had its turn. Throws if the job is stopped or out of time. */
  async pause(): Promise<void> {
    if (performance.now() > this.#turnEnd) {
      await setImmediate();
      this.#turnEnd = performance.now() + turnMs;
    }
    this.remainingMs();
  }

  /** Maps a list, in turns. */
  map<Entry, Value>(list: Entry[], each: (entry: Entry, position: number) => Value): Promise<Value[]> {
    function* work(): Work<Value[]> {
      const values = [];
      for (const [position, entry] of list.entries()) {
        values.push(each(entry, position));
        yield;
      }
      return values;
    }
    return this.run(work());
  }

  /** Does the work on this thread, in turns. Small work is done within its first. */
  async run<T>(work: Work<T>): Promise<T> {
    for (;;) {
      if (performance.now() > this.#turnEnd) await this.pause();
      const step = work.next();
      if (step.done) return step.value;
    }
  }
}
