// Runs ahead of each Vitest test file, and tries the planted assertions after its tests.
import { createRequire } from "node:module";

const require = createRequire(`${process.env.RUNASSAY_HOOKS}/`);
const { nodeAsserts, plantChai, plantExpect, plantNodeAssert, testGlobals, watch } = require("./planted.cjs");
const { afterAll, assert, expect } = await import(/* @vite-ignore */ process.env.RUNASSAY_VITEST);

const report = require("./report.cjs").openReport("vitest");
const compare = watch({ ...nodeAsserts, globalThis: [globalThis, testGlobals] }, report);
const context = { report, file: expect.getState().testPath };

afterAll(() => {
  compare();
  plantExpect(expect, context);
  plantChai({ assert, expect }, context);
  plantNodeAssert(context);
});
