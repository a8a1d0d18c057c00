import { spawn } from "node:child_process";
import { join } from "node:path";
import type { Job } from "../job.ts";
import type { Budget } from "./budget.ts";
import { Lanes } from "./lanes.ts";
import { assetPath, obtain, pythonPart, versionsIn } from "./parts.ts";

/** An engine's Python package, in its own environment. Nothing is made or started before it is needed. */
export class Python implements Disposable {
  /** Known once the environment is. */
  versions: Record<string, string> | undefined;
  readonly #name: "atlas" | "convex";
  readonly #job: Job;
  readonly #budget: Budget;
  #environment: Promise<string> | undefined;
  #lanes: Lanes | undefined;

  constructor(name: "atlas" | "convex", job: Job, budget: Budget) {
    this.#name = name;
    this.#job = job;
    this.#budget = budget;
  }

  /** The environment's folder. If it cannot be made, the job does not try again. */
  environment(): Promise<string> {
    return (this.#environment ??= this.#budget.apart(async () => {
      const folder = await obtain(pythonPart(this.#name), this.#job);
      this.versions = versionsIn(folder);
      return folder;
    }));
  }

  /** `batchSize` says how many such requests are being sent at once. */
  async call<Value>(request: object, batchSize = 1): Promise<Value> {
    const python = join(await this.environment(), "bin/python");
    const argv = ["-EsB", assetPath(`${this.#name}_glue.py`)];
    this.#lanes ??= new Lanes(
      {
        key: python,
        title: this.#name === "atlas" ? "Atlas" : "CVXPY",
        start: async () => spawn(python, argv, { cwd: "/", env: { OPENBLAS_NUM_THREADS: "1" }, detached: true }),
      },
      this.#budget,
      batchSize,
    );
    return this.#lanes.ask(JSON.stringify(request));
  }

  [Symbol.dispose](): void {
    this.#lanes?.[Symbol.dispose]();
  }
}
