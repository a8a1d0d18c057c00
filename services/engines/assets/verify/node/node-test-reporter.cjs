// A node:test reporter. It writes the report, and prints what Node would have printed.
const { readFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { Readable } = require("node:stream");
const reporters = require("node:test/reporters");
const { plantedName } = require("./planted.cjs");
const { messageOf, openReport } = require("./report.cjs");

const nested = Boolean(process.env.RUNASSAY_INSIDE);
const ownProcess = !process.execArgv.includes("--test") || /test-isolation[= ]none/.test(process.execArgv.join(" "));
if (ownProcess && !nested) require("./node-test.cjs").guardTestFile({ planting: false });

/** Node counts a file without tests as a test. That is right for a script that asserts, and for no other. */
function isCheckingScript(file) {
  const text = readFileSync(file, "utf8");
  return !text.includes("node:test") && /\b(assert|expect|throw|exit|exitCode)\b/.test(text);
}

async function* record(events) {
  const report = openReport("node");
  const names = [];
  const errors = new Map();
  const planted = { tests: 0, todo: 0, skipped: 0 };
  for await (const event of events) {
    const { type, data } = event;
    if (data?.name === plantedName) {
      if (type === "test:pass" && !data.skip) report.check("a planted failing test was reported as passed");
      if (type === "test:pass" || type === "test:fail") {
        planted.tests += 1;
        planted[data.skip ? "skipped" : "todo"] += 1;
      }
      continue;
    }
    if (type === "test:diagnostic" && data.nesting === 0) {
      data.message = data.message.replace(
        /^(tests|todo|skipped) (\d+)$/,
        (_, kind, n) => `${kind} ${n - planted[kind]}`,
      );
    }
    if (type === "test:stderr")
      errors.set(resolve(data.file), ((errors.get(resolve(data.file)) ?? "") + data.message).slice(-2000));
    if (type === "test:start") names.splice(data.nesting, Infinity, data.name);
    if (type === "test:pass" || type === "test:fail") {
      const { file, name, nesting, skip, todo, details } = data;
      const failed = type === "test:fail";
      const wholeFile = nesting === 0 && resolve(name) === file;
      const status =
        (skip !== undefined && skip !== false) || (todo && failed) ? "skipped" : failed ? "failed" : "passed";
      const message = failed
        ? (wholeFile && errors.get(file)) || messageOf(details.error?.cause ?? details.error)
        : undefined;
      // A suite counts only where it fails by itself, as in a hook.
      if (details.type !== "suite" || (failed && details.error?.failureType !== "subtestsFailed")) {
        const path = wholeFile ? [] : [...names.slice(0, nesting), name];
        report.test({
          file,
          path,
          status,
          message,
          suite: details.type === "suite",
          empty: wholeFile && !failed && !isCheckingScript(file),
        });
      }
    }
    yield event;
  }
}

module.exports = async function* (source) {
  const events = Readable.from(nested ? source : record(source));
  if (process.env.RUNASSAY_OTHER_REPORTER) await events.forEach(() => {});
  else yield* events.compose(Number.parseInt(process.versions.node) < 23 ? reporters.tap : new reporters.spec());
};
