import { spawn } from "node:child_process";
import { join } from "node:path";
import type { Job } from "../job.ts";
import type { Budget } from "./budget.ts";
import { assetPath, obtain, pythonPart, versionsIn } from "./parts.ts";
import { Conversation } from "./resident.ts";

/** An engine's Python package, in its own environment. Nothing is made or started before it is needed. */
export class Python implements Disposable {
  /** Known once the environment is. */
  versions: Record<string, string> | undefined;
  readonly #name: "atlas" | "convex";
  readonly #job: Job;
  readonly #budget: Budget;
  #environment: Promise<string> | undefined;
  #conversation: Conversation | undefined;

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

  async call<Value>(request: object): Promise<Value> {
    const python = join(await this.environment(), "bin/python");
    const argv = ["-EsB", assetPath(`${this.#name}_glue.py`)];
    this.#conversation ??= new Conversation(
      {
        key: python,
        title: this.#name === "atlas" ? "Atlas" : "CVXPY",
        start: async () => spawn(python, argv, { cwd: "/", env: { OPENBLAS_NUM_THREADS: "1" }, detached: true }),
      },
      this.#budget,
    );
    return this.#conversation.ask(JSON.stringify(request));
  }

  [Symbol.dispose](): void {
    this.#conversation?.[Symbol.dispose]();
  }
}
