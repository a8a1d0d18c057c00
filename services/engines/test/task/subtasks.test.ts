import { describe, expect, it } from "vitest";
import type { ProviderRequest } from "../../../../test/support/mock-provider.ts";
import { members, openTaskEngine, openTasks } from "../../../../test/support/tasks.ts";

/** "d:bc" is a subtask d that depends on b and c. */
const graph = (...nodes: string[]) =>
  nodes.map((node) => ({ id: node[0]!, prompt: `do ${node[0]}`, dependsOn: node.slice(2).split("") }));
const subtaskOf = ({ prompt }: ProviderRequest) => /Your subtask: do (\w)$/.exec(prompt)?.[1];
const worker = (request: ProviderRequest) => (subtaskOf(request) ? `did-${subtaskOf(request)}` : "all together");
const outputsIn = (requests: ProviderRequest[], id: string) =>
  requests.findLast((request) => subtaskOf(request) === id)!.prompt.match(/did-\w|all together/g) ?? [];

describe("a graph of subtasks", () => {
  it("starts a subtask when its own predecessors end, and shows it only their outputs", async () => {
    const started = Promise.withResolvers<void>();
    await using tasks = await openTasks(async (request) => {
      // b is still running when d starts, or the run never ends.
      if (subtaskOf(request) === "b") await started.promise;
      if (subtaskOf(request) === "d") started.resolve();
      return worker(request);
    });
    const run = await tasks.run({ subtasks: graph("e:bd", "a", "b:a", "c:a", "d:c") });
    expect(run.result).toMatchObject({ topology: "hybrid", text: "did-e", usage: { calls: 5 } });
    expect(["a", "d", "e"].map((id) => outputsIn(tasks.mock.requests, id))).toEqual([
      [],
      ["did-c"],
      ["did-b", "did-d"],
    ]);
    expect(run.items).toHaveLength(5);
  });

  it("shares independent subtasks among the members, and merges them", async () => {
    await using tasks = await openTasks(worker);
    const spec = { subtasks: graph("a", "b", "c"), ensemble: members("x", "y") };
    const { result } = await tasks.run(spec);
    expect(result).toMatchObject({ topology: "parallel", text: "all together", votes: [] });
    expect(result.nodes.map(({ id, model }) => `${id} ${model}`).toSorted()).toEqual([
      "a x",
      "b y",
      "c x",
      "synthesis/merger x",
    ]);
    const lite = await tasks.run({ ...spec, synthesisMode: "robust_lite" });
    expect(lite.result).toMatchObject({ text: expect.stringMatching(/did-a[^]*did-b[^]*did-c/), usage: { calls: 3 } });
  });

  it("runs a chain in turn, with the earlier outputs trimmed to fit", async () => {
    await using tasks = await openTasks((request) => `${"x".repeat(100_000)} ${worker(request)}`);
    const { result } = await tasks.run({ subtasks: graph("a", "b:a", "c:b") });
    expect(result.topology).toBe("sequential");
    expect(outputsIn(tasks.mock.requests, "c")).toEqual(["did-a", "did-b"]);
    expect(tasks.mock.requests.at(-1)!.prompt.length).toBeLessThan(50_000);
  });

  it("gives a tightly coupled graph a lead, who briefs and reconciles", async () => {
    await using tasks = await openTasks(worker);
    const { result } = await tasks.run({ subtasks: graph("a", "b:a", "c:a", "d:a", "e:a", "f:a") });
    expect(result).toMatchObject({
      topology: "hierarchical",
      route: { orchestrationValue: { calls: 8 } },
      usage: { calls: 8 },
    });
    expect(outputsIn(tasks.mock.requests, "f")).toEqual(["all together", "did-a"]);
    expect(result.nodes.at(-1)).toMatchObject({ id: "lead/reconcile", dependsOn: ["a", "b", "c", "d", "e", "f"] });
  });

  it("skips what depends on a failure, and hands back the rest as Partial", async () => {
    await using tasks = await openTasks((request) => (subtaskOf(request) === "a" ? "" : worker(request)));
    const run = await tasks.run({ subtasks: graph("a", "b:a", "c:b", "d") });
    expect(run).toMatchObject({ phase: "Partial", result: { resultStatus: "DEGRADED", text: "## d\n\ndid-d" } });
    expect(run.items.map(({ id, error }) => [id, error?.code])).toEqual([
      ["a", "MODEL_EMPTY"],
      ["d", undefined],
      ["b", "SKIPPED"],
      ["c", "SKIPPED"],
    ]);
  });

  it("gives no text in place of a patch when a subtask before it fails", async () => {
    await using tasks = await openTasks((request) => (subtaskOf(request) === "a" ? "" : worker(request)));
    const run = await tasks.run({ subtasks: graph("a", "b"), verify: { source: { files: {} }, test: ["true"] } });
    expect(run).toMatchObject({ phase: "Partial", verdict: "NOT_RUN", codes: ["MODEL_EMPTY"], result: { text: null } });
  });

  it("says so when its result holds no answer", async () => {
    await using tasks = await openTasks(worker);
    const run = await tasks.run({ subtasks: graph("a", "b:a"), outputExtractor: "final_answer" });
    expect(run).toMatchObject({ codes: ["NO_ANSWER_IN_REPLY"], result: { text: "did-b", answer: null } });
  });

  it("gives no verdict and teaches the router nothing when the merger's call fails", async () => {
    const script = (request: ProviderRequest) =>
      subtaskOf(request) ? "Answer: 1" : new Response("{}", { status: 400 });
    const spec = { subtasks: graph("a", "b"), outputExtractor: "final_answer", expectedAnswer: 2 } as const;
    await using tasks = await openTasks(script);
    const run = await tasks.run(spec);
    expect(run).toMatchObject({ verdict: "NOT_RUN", result: { answer: null, checks: [] } });
    expect(run.codes).toContain("NO_ANSWER_IN_REPLY");

    await using engine = await openTaskEngine(script);
    await engine.run(spec);
    expect((await engine.memory.get("router/v1/")).value).toMatchObject({ state: { observations: [] } });
  });

  it("ends paper's loop on a small graph after five routes, without paying twice", async () => {
    await using tasks = await openTasks(worker);
    const dependencies = ["b", "c", "d"].map((to) => ({ from: "a", to, coupling: "weak" as const }));
    const run = await tasks.run({ subtasks: graph("a", "b", "c", "d"), dependencies, synthesisMode: "paper" });
    expect(run).toMatchObject({ codes: ["STILL_INCONSISTENT"], result: { route: { reroutes: 5 } } });
    expect(tasks.mock.requests).toHaveLength(5);
  });

  it("routes a larger graph again, to a lead, when paper's arbiter settles nothing", async () => {
    await using tasks = await openTasks(worker);
    const dependencies = ["b", "c", "d", "e", "f"].map((to) => ({ from: "a", to, coupling: 0.4 }));
    const { result } = await tasks.run({
      subtasks: graph(..."abcdef".split("")),
      dependencies,
      synthesisMode: "paper",
    });
    expect(result).toMatchObject({ topology: "hierarchical", route: { reroutes: 2 }, usage: { calls: 15 } });
    expect(result.nodes).toHaveLength(15);
  });

  it.each([
    ["a sound plan", graph("a", "b:a"), "did-b", []],
    ["a plan with a cycle", graph("a:b", "b:a"), "all together", ["DECOMPOSITION_FAILED"]],
  ])("decomposes a prompt into %s", async (_, subtasks, text, codes) => {
    await using tasks = await openTasks((request) =>
      request.prompt.startsWith("Split") ? `\`\`\`json\n${JSON.stringify({ subtasks })}\n\`\`\`` : worker(request),
    );
    expect(await tasks.run({ prompt: "Build it.", decompose: true })).toMatchObject({ codes, result: { text } });
  });

  it("hangs up on its provider when it is cancelled", async () => {
    await using tasks = await openTasks(() => new Promise(() => undefined));
    const { id } = await tasks.local.api.submit({ task: { subtasks: graph("a", "b:a") } });
    await expect.poll(() => tasks.mock.requests, { timeout: 60_000 }).toHaveLength(1);
    expect((await tasks.local.api.cancelRun(id)).phase).toBe("Cancelled");
    await expect.poll(() => tasks.mock.requests[0]!.signal.aborted, { timeout: 60_000 }).toBe(true);
  });
});
