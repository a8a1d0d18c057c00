import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import type { ProviderRequest } from "../../../../test/support/mock-provider.ts";
import { members, openTasks } from "../../../../test/support/tasks.ts";

/** Each model's name is its reply. An arbiter or merger says `ruling`. */
const parrots =
  (ruling = "") =>
  ({ model, prompt }: ProviderRequest) =>
    /outputs below/.test(prompt) ? ruling : model;

const numbers = { prompt: "How many?", outputExtractor: "final_answer" } as const;
const letters = { prompt: "Which?\nA. one\nB. two\nC. three", outputExtractor: "multiple_choice_letter" } as const;

describe("faults seen in peers", () => {
  it("makes a call for each of three samples, as a server gives one choice", async () => {
    const replies = ["A: 1", "A: 2", "A: 2"];
    await using tasks = await openTasks(() => replies.pop()!);
    const { result } = await tasks.run({ ...numbers, samples: 3 });
    expect(result.votes).toMatchObject([
      { answer: "2", count: 2 },
      { answer: "1", count: 1 },
    ]);
    expect(tasks.mock.requests.map(({ body }) => body.n)).toEqual([undefined, undefined, undefined]);
  });

  it("counts $41.00, 41. and 41 as three votes for 41, and calls that no check", async () => {
    await using tasks = await openTasks(parrots());
    const run = await tasks.run({ ...numbers, ensemble: members("It costs $41.00", "So it is 41.", "41") });
    expect(run).toMatchObject({ phase: "Succeeded", verdict: "NOT_RUN", checkRequested: false });
    expect(run.result).toMatchObject({
      answer: "41",
      votes: [{ answer: "41", count: 3, probability: null }],
      topology: "multi_model_ensemble",
      consistency: 1,
      confidence: null,
      confidenceNote: expect.stringContaining("Not calibrated"),
      decision: "ABSTAIN",
      correctnessWall: { verdict: "INCONCLUSIVE", correctnessClaim: false },
    });
  });

  it("reads C, and never S, from a reply that says what the answer should be", async () => {
    await using tasks = await openTasks(() => "Answer should be C\nAnswer: C");
    expect((await tasks.run(letters)).result.answer).toBe("C");
  });

  it.each([letters, numbers])("lets A win over C by $outputExtractor", async (spec) => {
    await using tasks = await openTasks(parrots());
    expect((await tasks.run({ ...spec, ensemble: members("C", "A", "Answer: A") })).result.answer).toBe("A");
  });

  it("says that there is no consensus, and keeps the replies, when none holds an answer", async () => {
    await using tasks = await openTasks(parrots());
    const run = await tasks.run({ ...numbers, ensemble: members("I cannot tell.", "Who knows?") });
    expect(run.codes[0]).toBe("NO_CONSENSUS");
    expect(run.result).toMatchObject({ text: null, answer: null, votes: [], resultStatus: "DEGRADED" });
    expect(run.result.nodes.map(({ text }) => text).toSorted()).toEqual(["I cannot tell.", "Who knows?"]);
  });

  it("gives no vote to a truncated reply, and counts its tokens", async () => {
    const cut = { text: "A: 7", finishReason: "length", usage: { prompt_tokens: 0, completion_tokens: 900 } };
    await using tasks = await openTasks(({ model }) => (model === "cut" ? cut : "A: 8"));
    const run = await tasks.run({ ...numbers, ensemble: members("cut", "cut", "whole") });
    expect(run).toMatchObject({ codes: ["MODEL_TRUNCATED"], result: { answer: "8", resultStatus: "DEGRADED" } });
    expect(run.result.usage.outputTokens).toBe(1801);
  });
});

describe("synthesis", () => {
  const [tie, majority] = [members("A: 1", "A: 2"), members("A: 1", "A: 2", "So, 2")];
  it.each([
    ["robust", "a majority", majority, "A: 1", "2", []],
    ["robust", "a tie", tie, "A: 2", "2", ["arbiter"]],
    ["robust", "a tie whose arbiter strays", tie, "A: 9", "1", ["arbiter"]],
    ["robust_lite", "a tie", tie, "A: 2", "1", []],
    ["stable_hybrid", "a majority", majority, "A: 1", "2", []],
    ["stable_hybrid", "no majority", tie, "A: 2", "2", ["merger"]],
    ["stable_hybrid", "a merge that is worse", tie, "A: 9", "1", ["merger"]],
    ["paper", "agreement", members("A: 2", "So, 2"), "A: 2", "2", ["merger"]],
    ["paper", "disagreement", majority, "A: 9", "9", ["arbiter"]],
    ["auto", "a tie", tie, "A: 2", "2", ["arbiter"]],
  ] as const)("%s settles %s", async (synthesisMode, _, ensemble, ruling, answer, roles) => {
    await using tasks = await openTasks(parrots(ruling));
    const { result } = await tasks.run({ ...numbers, ensemble, synthesisMode });
    expect(result.answer).toBe(answer);
    expect(result.nodes.map(({ role }) => role).filter((role) => role !== "candidate")).toEqual(roles);
  });

  it("auto spares the arbiter under a tight budget, and says why", async () => {
    await using tasks = await openTasks(parrots());
    const { result } = await tasks.run({ ...numbers, ensemble: tie, synthesisMode: "auto", budget: { maxCalls: 2 } });
    expect(result).toMatchObject({
      synthesisModeUsed: "robust_lite",
      autoSynthesisReason: expect.stringMatching(/budget/),
    });
  });

  it("breaks a tie by the declared order, whoever answers first", async () => {
    await using tasks = await openTasks(({ model }) => sleep(model === "A: 1" ? 100 : 0, model));
    expect((await tasks.run({ ...numbers, ensemble: tie, synthesisMode: "robust_lite" })).result.answer).toBe("1");
  });

  it.each([
    ["English", "Bananas are yellow", "The capital of France is Paris", "Paris is the capital of France, I think"],
    ["Chinese", "香蕉是黄色的水果", "法国的首都是巴黎", "我认为法国的首都就是巴黎"],
    ["Korean", "바나나는 노란색이다", "프랑스의 수도는 파리입니다", "프랑스 수도가 파리라고 생각합니다"],
  ])("picks the most central free text, in %s", async (_, odd, ...alike) => {
    await using tasks = await openTasks(parrots());
    const { result } = await tasks.run({ prompt: "?", ensemble: members(odd, ...alike) });
    expect(alike).toContain(result.text);
    expect(result).toMatchObject({ consistencyMethod: "lexical", confidence: null, usage: { calls: 3 } });
  });

  it("blends in the embeddings' similarity, given a model for them", async () => {
    await using tasks = await openTasks(
      ({ path, model, body }) =>
        path.endsWith("/embeddings") ? Response.json({ data: body.input.map(() => ({ embedding: [3, 4] })) }) : model,
      { RUNASSAY_TASK_EMBEDDING_MODEL: "embedder", RUNASSAY_PAPER_SEMANTIC_WEIGHT: "0.25" },
    );
    const { result } = await tasks.run({ prompt: "?", ensemble: members("large", "big") });
    expect(result).toMatchObject({ consistencyMethod: "lexical_and_semantic", consistency: 0.25 });
  });

  it("debates in two rounds over answers without names, then votes", async () => {
    await using tasks = await openTasks(({ model, prompt }) =>
      prompt.includes("Attempt 2") ? "A: 2" : `A: ${model.length}`,
    );
    const { result } = await tasks.run({ ...numbers, ensemble: members("é", "éé"), topology: "multi_turn_debate" });
    expect(result.votes).toMatchObject([{ answer: "2", nodes: ["rebuttal/1", "rebuttal/2"] }]);
    expect(tasks.mock.requests.map(({ prompt }) => prompt).join()).not.toContain("é");
  });
});

describe("economy", () => {
  it.each([
    [["1", "1", "1", "2", "2"], 3],
    [["1", "2", "1", "1", "2"], 4],
    [["1", "2", "2", "1", "2"], 5],
  ])("hears %j in %i calls, and answers as the whole would", async (answers, calls) => {
    await using tasks = await openTasks(parrots());
    const spec = { ...numbers, ensemble: members(...answers) };
    const [{ result }, whole] = [await tasks.run({ ...spec, economy: true }), await tasks.run(spec)];
    expect(result).toMatchObject({ answer: whole.result.answer, usage: { calls }, resultStatus: "OK" });
    expect(result.nodes.filter(({ status }) => status === "skipped")).toHaveLength(5 - calls);
  });
});

describe("a run", () => {
  it("fails, naming the cause, when no model answers", async () => {
    await using tasks = await openTasks(() => Response.json({ error: { message: "Bad key" } }, { status: 401 }));
    expect(await tasks.run({ prompt: "?" })).toMatchObject({
      phase: "Failed",
      codes: ["MODEL_KEY_REFUSED"],
      summary: "candidate/1, openai/gpt-6.1-sol: HTTP 401 Bad key",
      result: { resultStatus: "FAILED" },
    });
  });

  it.each([
    ["$1,200.00", "PASSED", "PASS"],
    [1201, "FAILED", "BLOCKED"],
  ])("checks its answer against the expected %s", async (expectedAnswer, verdict, wall) => {
    await using tasks = await openTasks(() => "Answer: 1200");
    expect(await tasks.run({ ...numbers, expectedAnswer })).toMatchObject({
      verdict,
      result: { checks: [{ name: "expected_answer_numeric" }], correctnessWall: { verdict: wall } },
    });
  });

  it("keeps a long output whole in an artifact", async () => {
    const text = "word ".repeat(20_000);
    await using tasks = await openTasks(() => text);
    const { id, result } = await tasks.run({ prompt: "?" });
    expect(result.textTruncated).toBe(true);
    const stored = await Array.fromAsync(tasks.local.api.readArtifact(id, "output.txt"));
    expect(Buffer.concat(stored).toString()).toBe(text);
  });
});
