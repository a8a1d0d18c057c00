import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { tempFolder } from "../../../../test/support/folders.ts";
import { openLocal } from "../../../../test/support/local.ts";
import { runBatch } from "../../src/math/batch.ts";
import { Budget } from "../../src/math/budget.ts";

it.each([
  ["fails", "echo error: no linker; exit 101", "BUILD_FAILED", /status 101:\n.*error: no linker/s],
  ["starts too many processes", "for n in $(seq 30); do sleep 99 & done; wait", "BUDGET_EXCEEDED", /16 processes/],
  ["prints too much", "yes", "BUDGET_EXCEEDED", /output limit of 1 MiB/],
])("gives the reason and the log of a build that %s", async (_, script, code, says) => {
  using tools = tempFolder();
  // It stands in for Cargo only where a solver is compiled.
  const cargo = `#!/bin/sh\nPATH=\${PATH#*:}\ncase "$*" in *"--bin driver") echo begun; ${script} ;; *) exec cargo "$@" ;; esac\n`;
  writeFileSync(join(tools.path, "cargo"), cargo, { mode: 0o755 });
  const env = {
    PATH: `${tools.path}:${process.env.PATH}`,
    RUNASSAY_MATH_PROCESSES: "16",
    RUNASSAY_MATH_OUTPUT_MB: "1",
  };
  await using local = await openLocal({ env });
  const run = await local.run({ convex: { operation: "build", m: 1, n: 1 } });
  expect(run).toMatchObject({ phase: "Failed", items: [{ error: { code, message: expect.stringMatching(says) } }] });
  const log = (await local.api.listArtifacts(run.id)).find(({ name }) => name.startsWith("logs/"));
  expect(await text(local.api.readArtifact(run.id, log!.name))).toContain("begun");
});

it("fails the item whose result passes the job's output, and keeps the others", async () => {
  const items: any[] = [];
  const job: any = {
    env: { RUNASSAY_MATH_OUTPUT_MB: "1" },
    signal: new AbortController().signal,
    finishedItems: new Map(),
    item: (_: number, item: unknown) => items.push(item),
    progress: () => undefined,
  };
  await runBatch(job, new Budget(job), {
    entries: [600_000, 600_000, 10].map((length, id) => ({ id: `${id}`, length })),
    compute: async ({ length }) => ({ grade: "unknown", result: { text: "a".repeat(length) } }),
  });
  expect(items.map(({ error }) => error?.code)).toEqual([undefined, "BUDGET_EXCEEDED", undefined]);
});
