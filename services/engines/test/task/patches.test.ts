import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { diffOf } from "../../../../test/support/diff.ts";
import { tempFolder } from "../../../../test/support/folders.ts";
import { shopFiles, shopPatch } from "../../../../test/support/shop.ts";
import { members, openTasks } from "../../../../test/support/tasks.ts";

const fenced = (patch: string) => `Here it is.\n\n\`\`\`diff\n${patch}\`\`\`\nThat should do.`;
const verify = { source: { files: shopFiles }, test: ["node", "--test"] };
const prompt = "Round half up.";

describe("a task with a verify block", () => {
  it("takes the patch that passes over the one that more members wrote, and learns who wrote it", async () => {
    await using tasks = await openTasks(({ model }) => fenced(shopPatch(model === "c" ? "right" : "wrong")));
    const spec = { prompt, verify, ensemble: members("a", "b", "c") };
    const run = await tasks.run(spec);
    expect(run).toMatchObject({ verdict: "PASSED", result: { text: shopPatch("right"), decision: "SHIP" } });
    const checks = run.result.checks.toSorted((a, b) => a.status.localeCompare(b.status));
    expect(checks.map(({ status, nodes }) => [status, nodes.toSorted()])).toEqual([
      ["FAIL", ["candidate/1", "candidate/2"]],
      ["PASS", ["candidate/3"]],
    ]);

    const { payload } = await tasks.local.api.getReceipt(run.id);
    const { children } = JSON.parse(atob(payload)).predicate;
    expect(children).toHaveLength(2);
    for (const { runId } of checks) {
      expect(children).toContainEqual(expect.objectContaining({ runId, statement: expect.stringMatching(/^sha256:/) }));
    }
    expect((await tasks.run({ ...spec, economy: true })).result.nodes).toMatchObject([{ model: "c" }]);
  });

  it("sends the findings back for a repair, and never a hidden test", async () => {
    const hiddenTests = {
      "test/more.test.js": 'import { test } from "node:test";\ntest("a secret name", () => {});\n',
    };
    await using tasks = await openTasks((request) =>
      fenced(shopPatch(/Verdict: FAILED[^]*rounds a small fraction down/.test(request.prompt) ? "right" : "wrong")),
    );
    const run = await tasks.run({ prompt, verify: { ...verify, hiddenTests } });
    expect(run.verdict).toBe("PASSED");
    expect(run.result.nodes).toMatchObject([{ id: "candidate/1" }, { id: "repair-1/1", dependsOn: ["candidate/1"] }]);
    expect(tasks.mock.requests[0]!.prompt).toContain(shopFiles["price.js"]);
    expect(JSON.stringify([tasks.mock.requests, run])).not.toMatch(/secret name|more\.test/);
  });

  it("says so, and gives no patch, when none passes within the repairs", async () => {
    await using tasks = await openTasks(() => "I would rather not.");
    const run = await tasks.run({ prompt, verify, maxRepairs: 2 });
    expect(run).toMatchObject({ phase: "Succeeded", verdict: "FAILED", codes: ["NO_PATCH_PASSED"] });
    expect(run.result).toMatchObject({ text: null, usage: { calls: 3 }, checks: [{ status: "CANDIDATE_ERROR" }] });
  });

  const green = {
    "a.js": "exports.a = 1;\n",
    "a.test.js": 'require("node:test")("loads", () => require("./a.js"));\n',
  };
  const wantsTwo = 'require("node:test")("two", () => require("node:assert").equal(require("./a.js").a, 2));\n';
  it.each([
    ["no test", {}, undefined, "INCONCLUSIVE"],
    ["only the model's own test", { "b.test.js": wantsTwo }, undefined, "INCONCLUSIVE"],
    ["a hidden test", {}, { "c.test.js": wantsTwo }, "PASSED"],
  ])("where %s needs the change", async (_, added, hiddenTests, verdict) => {
    await using tasks = await openTasks(() => diffOf(green, { "a.js": "exports.a = 2;\n", ...added }));
    const run = await tasks.run({ prompt, verify: { ...verify, source: { files: green }, hiddenTests } });
    expect(run).toMatchObject({ verdict, result: { checks: [{ verdict: "PASSED" }], usage: { calls: 1 } } });
    expect(run.result.text === null).toBe(verdict !== "PASSED");
  });

  it("blames no model, and pays for no repair, when the tests cannot run", async () => {
    await using tasks = await openTasks(() => shopPatch("right"));
    const run = await tasks.run({ prompt, verify: { ...verify, toolchain: "node", test: ["no-such-runner"] } });
    expect(run).toMatchObject({
      verdict: "NOT_RUN",
      result: { decision: "INCONCLUSIVE_ENVIRONMENT", usage: { calls: 1 } },
    });
    expect(run.codes).toContain("MISSING_PROGRAM");
  });

  it("shows the models an archive's files, but for dot files", async () => {
    using folder = tempFolder({ ...shopFiles, ".env": "TOKEN=private" });
    await using tasks = await openTasks(() => shopPatch("right"));
    const archive = execFileSync("tar", ["-cz", "-C", folder.path, "."]);
    const { digest } = await tasks.local.api.uploadSource(ReadableStream.from([archive]));
    const spec = { prompt: `${prompt} Keep process.env.PORT.`, verify: { ...verify, source: { archive: digest } } };
    expect((await tasks.run(spec)).verdict).toBe("PASSED");
    expect(tasks.mock.requests[0]!.prompt).toContain(shopFiles["price.js"]);
    expect(tasks.mock.requests[0]!.prompt).not.toContain("TOKEN");
  });
});
