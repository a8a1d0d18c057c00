// Loaded into every Node process of the test command. It tells which runner the process is, and hooks it.
const { realpathSync } = require("node:fs");

const runners = [
  [/\/jest(-cli)?\/bin\/jest\.js$/, "./jest.cjs"],
  [/\/vitest\/vitest\.mjs$/, "./vitest.cjs"],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, "./mocha.cjs"],
];

function mainScript() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return "";
  }
}

if (!process.env.RUNASSAY_INSIDE && require("node:worker_threads").isMainThread) {
  const script = mainScript();
  const hook = runners.find(([pattern]) => pattern.test(script))?.[1];
  if (hook) {
    const end = process.argv.indexOf("--");
    process.argv.splice(end < 0 ? process.argv.length : end, 0, ...require(hook).hookArguments(script));
    require("./report.cjs").claim();
  } else if (process.env.NODE_TEST_CONTEXT) {
    require("./node-test.cjs").guardTestFile();
  } else if (process.execArgv.some((argument) => argument.startsWith("--test-reporter"))) {
    require("./node-test.cjs").pairReporters();
  }
}
