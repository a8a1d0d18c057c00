import { gunzipSync, gzipSync } from "node:zlib";
import { plainPath, type TestRun, type VerifySpec } from "@runassay/core";
import { canonicalJson, sha256Hex, trustedJson, version } from "@runassay/mesh";
import type { Job } from "../job.ts";
import { describeEnding, type Outcome, readOutcome, tally, type Test } from "./outcome.ts";
import { BoundedOutput } from "./output.ts";
import { hooksDigest, launchWithHooks, withPlantedTests } from "./runners/runners.ts";
import { Tree } from "./trees/tree.ts";
import type { Workspace } from "./workspace/workspace.ts";

type TreeName = TestRun["tree"];
type Stored = Omit<Outcome, "tests"> & { tests: Test[] };

const doing: Record<TreeName | "hidden", string> = {
  base: "Testing the base",
  "patched-code": "Testing the patched code under the base's tests",
  patched: "Testing the patched tree as it is",
  "new-tests": "Running the patch's tests on the base",
  hidden: "Running the hidden tests",
};

/** Below the limit of a value in the job's memory. */
const storedMaxBytes = 3 * 1024 * 1024;

/** Runs the test command on trees, and keeps the record of it. */
export class Trials {
  readonly base: Tree;
  /** Every run that may be shown, in order. */
  readonly runs: { run: TestRun; outcome: Outcome }[] = [];
  /** The patched tree, for `setupAfterPatch`. */
  setupOn: Tree | undefined;
  readonly #spec: VerifySpec;
  readonly #job: Job;
  readonly #workspace: Workspace;
  readonly #key: string;

  constructor(spec: VerifySpec, job: Job, workspace: Workspace) {
    this.base = Tree.baseOf(workspace);
    this.#spec = spec;
    this.#job = job;
    this.#workspace = workspace;
    const { test, env, workdir, timeoutSeconds } = spec;
    this.#key = sha256Hex(
      canonicalJson([workspace.identity, test, env, plainPath(workdir), timeoutSeconds, version, hooksDigest]),
    );
  }

  /** The base's outcome from an earlier run, if there is one. It may clear a patch, but never blame or excuse one. */
  async rememberedBase(): Promise<Outcome | undefined> {
    const { value } = await this.#job.memory.get(`base/1/${this.#key}`);
    if (typeof value !== "string") return undefined;
    const stored = trustedJson<Stored>(gunzipSync(Buffer.from(value, "base64")).toString());
    const outcome = { ...stored, tests: new Map(stored.tests.map((test) => [test.id, test])) };
    this.#record("base", outcome, { cached: true });
    return outcome;
  }

  async runBase(): Promise<Outcome> {
    const outcome = await this.run("base", this.base);
    const stored: Stored = {
      ...outcome,
      output: "",
      tests: Array.from(outcome.tests.values(), ({ message: _, ...test }) => test),
    };
    const value = gzipSync(JSON.stringify(stored)).toString("base64");
    // A run that a limit cut short may be the machine's doing, and knows only some of the tests.
    if (outcome.ending.by === "exit" && value.length < storedMaxBytes)
      await this.#job.memory.put(`base/1/${this.#key}`, value);
    return outcome;
  }

  async run(name: TreeName, tree: Tree): Promise<Outcome> {
    const { outcome, log } = await this.#execute(name, tree, name === "patched" || name === "patched-code");
    const artifact = `logs/${this.runs.length + 1}-${name}.log`;
    await this.#job.artifact(artifact, "text/plain; charset=utf-8", log);
    this.#record(name, outcome, { cached: false, log: artifact });
    return outcome;
  }

  /** Runs a tree that holds hidden tests. Patched code can put them into any text, so nothing of it is kept. */
  async runHidden(tree: Tree, { patched }: { patched: boolean }): Promise<Outcome> {
    return (await this.#execute("hidden", tree, patched)).outcome;
  }

  #record(tree: TreeName, outcome: Outcome, more: Pick<TestRun, "cached" | "log">): void {
    const { ending, durationMs, tests } = outcome;
    this.runs.push({
      run: { tree, ending: describeEnding(ending), durationMs, ...tally(tests.values()), ...more },
      outcome,
    });
  }

  async #execute(name: TreeName | "hidden", tree: Tree, patched: boolean): Promise<{ outcome: Outcome; log: string }> {
    this.#job.progress(doing[name]);
    const { test, workdir } = this.#spec;
    const plantedName = `Planted${this.#key.slice(0, 12)}`;
    const output = new BoundedOutput();
    let root = "";
    const result = await this.#workspace.run({
      changes: (await withPlantedTests(tree, plantedName)).changes,
      trusted: name === "base",
      ...(patched && this.setupOn && { setupOn: this.setupOn.changes }),
      launch(places) {
        root = places.tree;
        return launchWithHooks(test, places);
      },
      onOutput: (chunk) => output.add(chunk),
    });
    const log = output.text();
    return {
      outcome: readOutcome(result, {
        tree,
        root,
        workdir: plainPath(workdir),
        program: test[0] ?? "",
        output: log,
        plantedName,
      }),
      log,
    };
  }
}
