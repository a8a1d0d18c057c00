// Loaded into every Node process of the test command. It tells which runner the process is, and hooks it.
const { realpathSync } = require("node:fs");

/** Each runner's program, and the arguments that load its hook. */
const runners = [
  [/\/jest(-cli)?\/bin\/jest\.js$/, (script) => require("./jest.cjs").hookArguments(script)],
  [/\/vitest\/vitest\.mjs$/, (script) => require("./vitest.cjs").hookArguments(script)],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, () => [`--require=${__dirname}/mocha.cjs`]],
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
    process.argv.splice(end < 0 ? process.argv.length : end, 0, ...hook(script));
    require("./report.cjs").claim();
  } else if (process.env.NODE_TEST_CONTEXT) {
    require("./node-test.cjs").guardTestFile();
  }
}
