import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "../../job.ts";

/** Enough to cover the runs that can end between one run's lesson and its second attempt. */
const runsRemembered = 256;

interface Stored<State> {
  state: State;
  runIds: string[];
}

/** What a tenant's task runs have taught, under one key. */
export class Memory<State> {
  readonly #job: Pick<Job, "memory" | "runId" | "signal">;
  readonly #key: string;
  readonly #blank: () => State;

  constructor(job: Pick<Job, "memory" | "runId" | "signal">, key: string, blank: () => State) {
    this.#job = job;
    this.#key = key;
    this.#blank = blank;
  }

  async recall(): Promise<State> {
    return (await this.#read()).state;
  }

  /** Changes the state once for this run, however often the run is attempted and whoever else is writing. */
  async learn(change: (state: State) => void): Promise<void> {
    const { memory, runId, signal } = this.#job;
    for (let tries = 1; ; await sleep(5 * Math.random() * tries++, undefined, { signal })) {
      const { state, runIds, version } = await this.#read();
      if (runIds.includes(runId)) return;
      change(state);
      const stored: Stored<State> = { state, runIds: [...runIds, runId].slice(-runsRemembered) };
      if (await memory.put(this.#key, stored, { ifVersion: version })) return;
    }
  }

  async #read(): Promise<Stored<State> & { version: number }> {
    const { value, version } = await this.#job.memory.get(this.#key);
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the key holds the format's version
    return { state: this.#blank(), runIds: [], ...(value as Stored<State> | undefined), version };
  }
}
