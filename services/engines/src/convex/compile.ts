import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SpecOf } from "@runassay/core";
import type { Engine, Job } from "../job.ts";
import { type Graded, runBatch } from "../math/batch.ts";
import { Budget, mathLimitsFrom, overBudget } from "../math/budget.ts";
import { Failure } from "../math/failure.ts";
import { lastLines, make, newScratch, obtain, pythonPart, toolEnvironment, versionsIn } from "../math/parts.ts";
import { describeEnding } from "../sandbox/command.ts";
import type { Scratch } from "../sandbox/scratch.ts";
import { describeShape } from "./templates.ts";
import { identityOf, obtainCrates, rustVersion, solverIdOf } from "./toolchain.ts";

export const [binaryName, logName] = ["solver", "logs/build.txt"];

/** A place where programs may run, which the system's temporary folder need not be. */
export function scratchFor({ cacheFolder }: Job): Promise<Scratch> {
  return newScratch(join(cacheFolder ?? tmpdir(), "solvers"));
}

/** Generates a solver's source, compiles it with no network, and stores the binary and the log. */
export const compile: Engine<SpecOf<"compile">> = (shape, job) => {
  async function compute(): Promise<Graded> {
    const rustc = await rustVersion(job.env);
    const python = await obtain(pythonPart("convex"), job);
    const folders = [...(await obtainCrates(rustc, job)), python];
    await using scratch = await scratchFor(job);
    const [out, limits] = [scratch.folder(), mathLimitsFrom(job.env, "build")];
    job.progress(`Generating ${describeShape(shape)}`);
    const { ending, succeeded, log } = await make(
      ["solver", out, ...folders, shape.template, ...[shape.m, shape.n, shape.p].map(String)],
      { signal: job.signal, env: toolEnvironment(job.env), allowed: limits, scratch },
      (line) => job.progress(line),
    );
    await job.artifact(logName, "text/plain", log);
    if (ending.by === "limit") throw overBudget(ending.limit, limits);
    if (!succeeded) throw new Failure("BUILD_FAILED", `The build ${describeEnding(ending)}:\n${lastLines(log)}`);
    await job.artifact(binaryName, "application/octet-stream", await readFile(join(out, "target/release/driver")));
    const identity = identityOf(shape, versionsIn(python), rustc);
    return { grade: "build_record", result: { solverId: solverIdOf(identity), identity } };
  }
  return runBatch(job, new Budget(job), { entries: [{ id: "build" }], compute });
};
