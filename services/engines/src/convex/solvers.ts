import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { hasCode, type SolverShape } from "@runassay/core";
import { pause, repeat, sha256Hex, trustedJson } from "@runassay/mesh";
import type { Job } from "../job.ts";
import { type Budget, mathLimitsFrom, overBudget } from "../math/budget.ts";
import { Failure } from "../math/failure.ts";
import type { Python } from "../math/python.ts";
import type { Program } from "../math/resident.ts";
import { binaryName, logName, scratchFor } from "./compile.ts";
import { describeShape } from "./templates.ts";
import { type Identity, identityOf, obtainCrates, rustVersion, solverIdOf } from "./toolchain.ts";

/** A built solver, as the tenant's memory holds it. `binary` and `log` are digests. */
export interface Solver {
  solverId: string;
  identity: Identity;
  binary: string;
  log: string;
  /** The run that built it, whose receipt says how. */
  buildRunId: string;
}

const solverKey = (solverId: string): string => `solver/1/${solverId}`;

/** A run that builds rewrites its claim this often. One that has been silent for four times as long is gone. */
const claimEveryMs = 3000;

/** One job's way to the tenant's solvers. */
export class Solvers {
  readonly #job: Job;
  readonly #budget: Budget;
  readonly #python: Python;
  #buildingMs = 0;

  constructor(job: Job, budget: Budget, python: Python) {
    this.#job = job;
    this.#budget = budget;
    this.#python = python;
  }

  async find(solverId: string): Promise<Solver | undefined> {
    const { value } = await this.#job.memory.get(solverKey(solverId));
    return value ? trustedJson<Solver>(JSON.stringify(value)) : undefined;
  }

  /** Makes the next run build the solver again, unless another has already. */
  async #forget({ solverId, buildRunId }: Solver): Promise<void> {
    const { memory } = this.#job;
    const { value, version } = await memory.get(solverKey(solverId));
    if (!value || trustedJson<Solver>(JSON.stringify(value)).buildRunId !== buildRunId) return;
    await memory.put(solverKey(solverId), null, { ifVersion: version });
  }

  /** The solver of this shape. Of the runs that want it at once, in any process or pod, one builds it. */
  async obtain(shape: SolverShape): Promise<{ solver: Solver; cacheHit: boolean }> {
    const job = this.#job;
    const rustc = await rustVersion(job.env);
    await this.#python.environment();
    const solverId = solverIdOf(identityOf(shape, this.#python.versions ?? {}, rustc));
    return this.#budget.apart(async () => {
      const claimKey = `claim/1/${solverId}`;
      for (let [seen, since] = [-1, 0]; ; await pause(200, job.signal)) {
        const solver = await this.find(solverId);
        if (solver) return { solver, cacheHit: true };
        const { value: holder, version } = await job.memory.get(claimKey);
        if (version !== seen) [seen, since] = [version, performance.now()];
        const isFree = !holder || holder === job.runId || performance.now() - since > 4 * claimEveryMs;
        if (isFree && (await job.memory.put(claimKey, job.runId, { ifVersion: version }))) break;
        job.progress(`Waiting for another run's build of ${describeShape(shape)}`);
      }
      try {
        const renew = async (): Promise<void> => {
          await job.memory.put(claimKey, job.runId);
        };
        await using _claim = repeat(renew, { everyMs: claimEveryMs, log: job.log, signal: job.signal });
        // The last holder may have finished between the two looks above.
        const solver = await this.find(solverId);
        return { solver: solver ?? (await this.#build(shape, solverId, rustc)), cacheHit: solver !== undefined };
      } finally {
        if (!job.signal.aborted) await job.memory.put(claimKey, null);
      }
    });
  }

  async #build(shape: SolverShape, node: string, rustc: string): Promise<Solver> {
    const job = this.#job;
    const limits = mathLimitsFrom(job.env, "build");
    if (this.#buildingMs > limits.seconds * 1000) throw overBudget("time", limits);
    // The build would make them too, but its progress is not the caller's to see.
    await obtainCrates(rustc, job);
    job.progress(`Building a solver for ${describeShape(shape)}`);
    const start = performance.now();
    const { run, artifacts } = await job.child(node, "compile", shape);
    this.#buildingMs += performance.now() - start;
    const [binary, log] = [binaryName, logName].map((name) => artifacts.find((each) => each.name === name)?.digest);
    if (run.phase !== "Succeeded" || !binary || !log) {
      if (log) await job.artifact(`logs/build-${node.slice(0, 12)}.txt`, "text/plain", job.read(log));
      throw new Failure(
        run.items[0]?.error?.code === "BUDGET_EXCEEDED" ? "BUDGET_EXCEEDED" : "BUILD_FAILED",
        run.summary,
      );
    }
    // During an upgrade the builder may have other versions, and then its solver has another id.
    const built = trustedJson<Pick<Solver, "solverId" | "identity">>(JSON.stringify(run.items[0]?.result));
    const solver = { ...built, binary, log, buildRunId: run.id };
    await job.memory.put(solverKey(solver.solverId), solver, { digests: [binary, log] });
    return solver;
  }

  /** The solver as a program, whose hash is checked each time that it starts. */
  program(solver: Solver): Program {
    const { solverId, binary } = solver;
    const job = this.#job;
    return {
      key: `${job.tenant} ${binary}`,
      title: "The solver",
      start: async () => {
        const bytes = await buffer(job.read(binary)).catch((error: unknown) => {
          if (hasCode(error, "CORRUPT_DATA")) return Buffer.alloc(0);
          throw error;
        });
        if (`sha256:${sha256Hex(bytes)}` !== binary) {
          await this.#forget(solver);
          throw new Failure(
            "ARTIFACT_CORRUPT",
            `The stored binary of solver ${solverId} does not match its checksum, so the solver is forgotten. Build it again, or run without solverId.`,
          );
        }
        await using scratch = await scratchFor(job);
        const path = join(scratch.path, binaryName);
        await writeFile(path, bytes, { mode: 0o700 });
        const child = spawn(path, { cwd: "/", env: {}, detached: true });
        await once(child, "spawn");
        return child;
      },
    };
  }
}
