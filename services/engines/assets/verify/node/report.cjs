// What every JavaScript hook shares: the report file, and the claim on this process.
const { appendFileSync, readFileSync } = require("node:fs");
const { join } = require("node:path");

const folder = readFileSync(join(__dirname, "../reports-folder"), "utf8").trim();

/** Opens this process's report. The records are those of `runners/hooked.ts`. */
function openReport(runner) {
  const path = join(folder, `${Date.now()}-${Math.random().toString(36).slice(2)}.${runner}.report`);
  const write = (record) => appendFileSync(path, `${stringify(record)}\n`);
  const { stringify } = JSON;
  appendFileSync(path, "");
  return {
    test: (test) => write({ ...test, message: test.message?.slice(0, 2000) }),
    check: (check, file) => write({ check, file }),
  };
}

/** Marks this process as a runner's: what its tests start is not part of the suite, and loads no hook. */
function claim() {
  process.env.RUNASSAY_INSIDE = "1";
  const ours = /(--test-reporter-destination=stdout )?--require="[^"]*preload\.cjs" .*?-destination=stdout ?/;
  const rest = (process.env.NODE_OPTIONS ?? "").replace(ours, "");
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

function messageOf(error) {
  return typeof error?.message === "string" ? `${error.name ?? "Error"}: ${error.message}` : String(error);
}

module.exports = { claim, messageOf, openReport };
