import { TaskResult, TaskSpec, type SpecInputOf } from "@runassay/core";
import type { Job, StateStore } from "@runassay/engines/job";
import { runTask } from "@runassay/engines/task/engine";
import { openLocal } from "./local.ts";
import { startMockProvider, type Script } from "./mock-provider.ts";

export const members = (...models: string[]) => models.map((model) => ({ model }));

/** Every service in this process, with a mock as its provider. */
export async function openTasks(script: Script, env: Record<string, string> = {}) {
  const mock = await startMockProvider(script);
  const local = await openLocal({ env: { ...mock.env, ...env } });
  return {
    mock,
    local,
    /** The finished run, its result checked against the schema. */
    async run(task: SpecInputOf<"task">) {
      const run = await local.run({ task });
      if (!run.result) throw new Error(`${run.phase}: ${run.summary}`);
      return { ...run, result: TaskResult.parse(run.result), codes: run.findings.map(({ code }) => code) };
    },
    async [Symbol.asyncDispose]() {
      await local[Symbol.asyncDispose]();
      await mock[Symbol.asyncDispose]();
    },
  };
}

export function memoryStore(): StateStore {
  const stored = new Map<string, { json: string; version: number }>();
  return {
    async get(key) {
      const { json, version = 0 } = stored.get(key) ?? {};
      return { value: json && JSON.parse(json), version };
    },
    async put(key, value, { ifVersion } = {}) {
      const { version = 0 } = stored.get(key) ?? {};
      if (ifVersion !== undefined && ifVersion !== version) return false;
      stored.set(key, { json: JSON.stringify(value), version: version + 1 });
      return true;
    },
  };
}

/** The task engine alone, for one tenant, in front of a mock: for replaying thousands of runs. */
export async function openTaskEngine(script: Script) {
  const mock = await startMockProvider(script, { record: false });
  const shared = {
    attempt: 1,
    env: {},
    credentials: mock.env,
    memory: memoryStore(),
    progress() {},
    item() {},
    async artifact() {},
  };
  let runs = 0;
  return {
    memory: shared.memory,
    async run(task: SpecInputOf<"task">) {
      const job = {
        ...shared,
        runId: String(runs++),
        checkpoints: memoryStore(),
        signal: new AbortController().signal,
      };
      return (await runTask(TaskSpec.parse(task), job as unknown as Job)).result as TaskResult;
    },
    [Symbol.asyncDispose]: () => mock[Symbol.asyncDispose](),
  };
}
