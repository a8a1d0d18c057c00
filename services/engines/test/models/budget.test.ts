import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import type { ProviderRequest } from "../../../../test/support/mock-provider.ts";
import { Models } from "../../src/models/models.ts";
import { openModels } from "./support.ts";

/** Writes all that it is allowed to. */
const greedy = ({ body }: ProviderRequest) => ({
  text: "ok",
  usage: { prompt_tokens: 5, completion_tokens: body.max_completion_tokens ?? 1e6 },
});

it.each([
  [{ maxCalls: 3 }, 3, (usage: any) => usage.calls, 3],
  [{ maxTokens: 250 }, 3, (usage: any) => usage.inputTokens + usage.outputTokens, 250],
  [{ maxCostUsd: 0.0035 }, 4, (usage: any) => usage.costUsd, 0.0035],
])("keeps eight calls at once within %j", async (budget, answered, spent, limit) => {
  await using run = await openModels(greedy, { budget });
  const member = { maxOutputTokens: 100, price: { input: 1, output: 10 } };
  const replies = await Promise.all(Array.from({ length: 8 }, () => run.say(member)));
  expect(run.mock.requests).toHaveLength(answered);
  expect(spent(run.models.usage)).toBeLessThanOrEqual(limit);
  expect(replies.at(-1)!.error).toEqual({
    code: "BUDGET_EXHAUSTED",
    message: expect.stringContaining(Object.keys(budget)[0]!),
  });
});

it("ends a call, and makes no other, when the time is up", async () => {
  await using run = await openModels(() => new Promise(() => undefined), { budget: { maxSeconds: 0.2 } });
  expect((await run.say()).error?.message).toContain("maxSeconds");
  await sleep(5);
  expect(await run.say()).toMatchObject({ attempts: 0, error: { code: "BUDGET_EXHAUSTED" } });
});

it("has no more calls in flight than its concurrency", async () => {
  let [open, most] = [0, 0];
  const script = async () => {
    most = Math.max(most, ++open);
    await sleep(20);
    return String(open--);
  };
  await using run = await openModels(script, { concurrency: 2 });
  await Promise.all(Array.from({ length: 7 }, () => run.say()));
  expect([most <= 2, run.models.usage.calls]).toEqual([true, 7]);
});

it("replays a stored reply on a later attempt, counts it, and asks again if the question has changed", async () => {
  await using run = await openModels(() => `reply ${run.mock.requests.length}`);
  await run.say();
  const again = new Models({ ...run.job, attempt: 2 });
  const ask = (text: string) => again.call({ id: "call-0", messages: [{ role: "user", text }] });
  expect(await ask("Hello")).toMatchObject({ text: "reply 1", replayed: true });
  expect(await ask("Goodbye")).toMatchObject({ text: "reply 2" });
  expect(again.usage.calls).toBe(2);
});
