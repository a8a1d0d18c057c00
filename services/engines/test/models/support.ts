import type { Budget, Credentials } from "@runassay/core";
import { startMockProvider, type Script } from "../../../../test/support/mock-provider.ts";
import type { StateStore } from "../../src/job.ts";
import type { Member } from "../../src/models/chat.ts";
import { Models } from "../../src/models/models.ts";

export function memoryStore(): StateStore {
  const values = new Map<string, string>();
  return {
    get: async (key) => ({ value: JSON.parse(values.get(key) ?? "null") ?? undefined, version: 0 }),
    put: async (key, value) => Boolean(values.set(key, JSON.stringify(value))),
  };
}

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
