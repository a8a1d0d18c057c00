// The Jest hook: a `testRunner` around jest-circus, so it sees each file's results and can plant a test.
const { createRequire } = require("node:module");
const { messageOf, openReport } = require("./report.cjs");

function hookArguments(script) {
  openReport("jest");
  try {
    // Package by package, as a strict installer shows each only its own dependencies.
    process.env.RUNASSAY_JEST_CIRCUS = ["jest-cli", "jest-config", "jest-circus/runner"].reduce(
      (from, name) => createRequire(from).resolve(name),
      script,
    );
    return [`--testRunner=${__filename}`];
  } catch {
    return [];
  }
}

const firstTest = (block) => block.children.map((child) => (child.children ? firstTest(child) : child)).find(Boolean);

/** Adds a failing test after the file's own, out of reach of their hooks, and takes it out before Jest counts it. */
function plantIn(environment, context) {
  const { nodeAsserts, plantExpect, plantNodeAssert, plantedName, testGlobals, watch } = require("./planted.cjs");
  const handle = environment.handleTestEvent?.bind(environment);
  let planted, compare, expect;
  environment.handleTestEvent = (event, state) => {
    const root = state.rootDescribeBlock;
    if (event.name === "setup") {
      expect = event.runtimeGlobals?.expect ?? environment.global.expect;
      compare = watch({ ...nodeAsserts, globalThis: [environment.global, testGlobals] }, context.report);
    } else if (event.name === "run_start" && firstTest(root)) {
      const fn = () => Promise.reject(new Error("This test fails on purpose."));
      const plain = { mode: undefined, concurrent: false, failing: false, errors: [], retryReasons: [] };
      planted = { ...firstTest(root), ...plain, name: plantedName, fn, parent: { ...root, hooks: [] } };
      root.children.push(planted);
    } else if (event.name === "run_finish") {
      root.children = root.children.filter((child) => child !== planted);
      compare?.();
      if (expect) plantExpect(expect, context);
      plantNodeAssert(context);
    } else if (planted && event.test === planted) {
      if (event.name !== "test_done") return undefined;
      if (planted.errors.splice(0).length === 0) context.report.check("a planted failing test was reported as passed");
      return undefined;
    }
    return handle?.(event, state);
  };
}

let report;

async function runFile(globalConfig, config, environment, runtime, file, ...rest) {
  const circus = require(process.env.RUNASSAY_JEST_CIRCUS);
  report ??= openReport("jest");
  report.test({ file, path: [], status: "running" });
  plantIn(environment, { report, file });
  try {
    const result = await (circus.default ?? circus)(globalConfig, config, environment, runtime, file, ...rest);
    for (const { ancestorTitles, title, status, failureMessages } of result.testResults) {
      const message = failureMessages[0];
      const unexpected = message?.includes("Failing test passed even though it was supposed to fail");
      const known = unexpected ? "unexpected" : status === "passed" || status === "failed" ? status : "skipped";
      report.test({ file, path: [...ancestorTitles, title], status: known, message });
    }
    const error = result.testExecError;
    report.test({ file, path: [], status: error ? "failed" : "done", message: error && messageOf(error) });
    return result;
  } catch (error) {
    report.test({ file, path: [], status: "failed", message: messageOf(error) });
    throw error;
  }
}

module.exports = Object.assign(runFile, { hookArguments });
