import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { diffOf } from "../../support/diff.ts";
import { tempFolder } from "../../support/folders.ts";
import { medianMs } from "../lib/measure.ts";
import { below, rounds, times, type Generate } from "./workload.ts";

/** Modules with a test each, of which the patch mends one. The baseline is the test command, before and after. */
export const verify: Generate = async (random, size) => {
  const count = size === "small" ? 2 : 1000;
  const factors = times(count, () => 2 + below(random, 1000));
  const broken = below(random, count);
  const moduleOf = (factor: number) => `exports.scale = (value) => ${factor} * value;\n`;
  const tests = factors.map(
    (factor, at) => `test("scales ${at}", () => assert.equal(require("./lib/${at}.js").scale(3), ${3 * factor}));\n`,
  );
  const files = {
    ...Object.fromEntries(factors.map((factor, at) => [`lib/${at}.js`, moduleOf(at === broken ? 0 : factor)])),
    "lib.test.js": `const assert = require("node:assert");\nconst { test } = require("node:test");\n${tests.join("")}`,
  };
  const mended = { [`lib/${broken}.js`]: moduleOf(factors[broken]!) };
  const patch = diffOf(files, mended);

  using before = tempFolder(files);
  using after = tempFolder({ ...files, ...mended });
  const statuses = () => [before, after].map(({ path }) => spawnSync("node", ["--test"], { cwd: path }).status);
  return {
    input: `${count} modules, ${count} tests`,
    baselineMs: await medianMs(rounds, () => assert.deepEqual(statuses(), [1, 0])),
    // Each base is new, so that no cached outcome spares a test run.
    spec: () => ({
      verify: { source: { files: { ...files, "id.txt": randomUUID() } }, patch, test: ["node", "--test"] },
    }),
    check: ({ verdict, result }) =>
      assert.deepEqual([verdict, result.counts.passed, result.counts.fixed], ["PASSED", count, 1]),
  };
};
