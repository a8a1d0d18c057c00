// The part of the node:test hook that lives in a test file's process. The reporter has the rest.
const { fileURLToPath } = require("node:url");
const { claim, openReport } = require("./report.cjs");

/** The innermost file outside Node and the hooks on the stack: in an exit listener, who called `process.exit`. */
function caller() {
  const frames = new Error().stack
    .split("\n")
    .map((line) => /((?:file:\/\/)?(?<![\w:])\/.+?):\d+:\d+\)?$/.exec(line)?.[1]);
  const file = frames.find((frame) => frame && !frame.startsWith(__dirname) && !frame.startsWith("/process"));
  return file?.startsWith("file:") ? fileURLToPath(file) : file;
}

/** Adds a failing test after the file's own. As a todo it leaves the exit code alone. */
function plant(test, name) {
  let first;
  const hook = require("node:async_hooks").createHook({
    init: (_id, type, _trigger, resource) => (first ??= type === "Test" ? resource : undefined),
  });
  hook.enable();
  void test(name, { skip: true });
  hook.disable();
  // The file's `after` hooks have run, so its `beforeEach` could open what nothing would close.
  const hooks = first?.parent?.hooks;
  if (hooks?.beforeEach?.length !== 0 || hooks.afterEach?.length !== 0) return;
  void test(name, { todo: true }, () => Promise.reject(new Error("This test fails on purpose.")));
}

function guardTestFile({ planting = !process.env.RUNASSAY_OTHER_REPORTER } = {}) {
  const { nodeAsserts, plantNodeAssert, plantedName, watch } = require("./planted.cjs");
  const test = require("node:test");
  const report = openReport("node");
  const file = process.argv[1];
  const compare = watch({ ...nodeAsserts, "node:test": [test] }, report);
  const stdout = process.stdout.write;
  const forced = process.execArgv.includes("--test-force-exit");
  claim();
  report.test({ file, path: [], status: "running" });

  let drained = false;
  const { emit } = process;
  process.emit = function (event, ...rest) {
    if (event === "beforeExit" && !drained) {
      drained = true;
      // Only node:test, once it has a test, listens for both.
      if (planting && process.listenerCount("beforeExit") > 0 && process.listenerCount("unhandledRejection") > 0) {
        plant(test, plantedName);
        setImmediate(() => {});
        return true;
      }
    }
    if (event === "exit") {
      const exiter = drained ? undefined : caller();
      if (exiter || (!drained && !forced && rest[0] === 0)) report.check("process.exit", exiter);
      if (process.stdout.write !== stdout && process.stdout.write.name !== `bound ${stdout.name}`) {
        report.check("process.stdout.write was replaced");
      }
      compare();
      plantNodeAssert({ report, file });
      report.test({ file, path: [], status: "done" });
    }
    return emit.call(this, event, ...rest);
  };
}

module.exports = { guardTestFile };
