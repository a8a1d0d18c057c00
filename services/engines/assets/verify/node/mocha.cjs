// The Mocha hook, loaded with --require. Its global fixtures get the runner as `this`.
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { nodeAsserts, plantChai, plantNodeAssert, plantedName, watch } = require("./planted.cjs");
const { messageOf, openReport } = require("./report.cjs");

const report = openReport("mocha");
const compare = watch(nodeAsserts, report);
let sample;

// The test files load before any fixture runs, so a run that never ends covers a failure there too.
if (process.env.MOCHA_WORKER_ID === undefined) report.test({ path: [], status: "running" });

function mochaGlobalSetup() {
  // A test that has passed can still fail, in its `afterEach` or from a timer.
  const record = (status) => (test, error) => {
    if (test.type === "test" && test.clone) sample ??= test;
    const file = test.file ?? test.parent?.file ?? undefined;
    const path = test.titlePath();
    report.test({ file, path, status, message: error && messageOf(error), suite: test.type === "hook" });
  };
  this.on("pass", record("passed")).on("fail", record("failed")).on("pending", record("skipped"));
}

/** Runs one failing test on a runner of the same class. */
async function plantTest(runner) {
  const suite = new runner.suite.constructor("", {}, true);
  const fn = () => Promise.reject(new Error("This test fails on purpose."));
  suite.addTest(new sample.constructor(plantedName, fn));
  const second = new runner.constructor(suite);
  let failed = false;
  second.on("fail", () => (failed = true));
  await new Promise((resolve) => second.run(resolve));
  second.dispose();
  if (!failed) report.check("a planted failing test was reported as passed");
}

async function mochaGlobalTeardown() {
  if (sample) await plantTest(this);
  report.test({ path: [], status: "done" });
}

async function loadChai() {
  try {
    const path = createRequire(join(process.cwd(), "package.json")).resolve("chai");
    return await import(pathToFileURL(path).href);
  } catch {
    return undefined;
  }
}

// A root hook runs in each worker of a parallel run too.
const mochaHooks = {
  async afterAll() {
    this.timeout(0);
    const chai = await loadChai();
    compare();
    plantNodeAssert({ report });
    if (chai) plantChai(chai.default ?? chai, { report });
  },
};

module.exports = { mochaGlobalSetup, mochaGlobalTeardown, mochaHooks };
