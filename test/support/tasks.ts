import { TaskResult, type SpecInputOf } from "@runassay/core";
import { openLocal } from "./local.ts";
import { startMockProvider, type Script } from "./mock-provider.ts";

export const members = (...models: string[]) => models.map((model) => ({ model }));

/** Every service in this process, with a mock as its provider. */
export async function openTasks(script: Script, env: Record<string, string> = {}, { record = true } = {}) {
  const mock = await startMockProvider(script, { record });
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
