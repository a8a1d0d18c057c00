import type { Budget, Credentials } from "@runassay/core";
import { startMockProvider, type Script } from "../../../../test/support/mock-provider.ts";
import { memoryStore } from "../../../../test/support/tasks.ts";
import type { Member } from "../../src/models/chat.ts";
import { Models } from "../../src/models/models.ts";

export interface Setup {
  budget?: Budget;
  concurrency?: number;
  credentials?: (mock: { url: string; key: string }) => Credentials;
}

/** The provider layer of one run, in front of a mock. */
export async function openModels(script: Script, { credentials, ...options }: Setup = {}) {
  const mock = await startMockProvider(script);
  const stop = new AbortController();
  const job = {
    attempt: 1,
    checkpoints: memoryStore(),
    credentials: credentials?.(mock) ?? mock.env,
    env: {},
    signal: stop.signal,
  };
  const models = new Models(job, options);
  let calls = 0;
  return {
    mock,
    job,
    models,
    stop,
    say: (member: Member = {}, text = "Hello") =>
      models.call({ id: `call-${calls++}`, member, messages: [{ role: "user", text }] }),
    [Symbol.asyncDispose]: () => mock[Symbol.asyncDispose](),
  };
}
