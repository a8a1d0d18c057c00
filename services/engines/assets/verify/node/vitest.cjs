// The Vitest hook: a reporter, which also adds the setup file that plants assertions.
const { dirname, join } = require("node:path");
const { messageOf, openReport } = require("./report.cjs");

function hookArguments(script) {
  openReport("vitest");
  process.env.RUNASSAY_VITEST = join(dirname(script), "dist/index.js");
  process.env.RUNASSAY_HOOKS = __dirname;
  const chosen = process.argv.some((argument) => argument.startsWith("--reporter"));
  return [...(chosen ? [] : ["--reporter=default"]), `--reporter=${join(__dirname, "vitest-reporter.mjs")}`];
}

class Reporter {
  report = openReport("vitest");
  finished = false;

  onInit({ projects }) {
    for (const project of projects.filter(({ config }) => !config.browser?.enabled)) {
      project.config.setupFiles.unshift(join(__dirname, "vitest-setup.mjs"));
      // For a DOM environment, Vite loads only the files that it would serve.
      (project.vite ?? project.server)?.config.server.fs.allow.push(__dirname);
    }
    this.report.test({ path: [], status: "running" });
  }

  record(task, file, path) {
    const { state, errors = [] } = task.result ?? {};
    const message = errors.length > 0 ? messageOf(errors[0]) : undefined;
    if (task.tasks) {
      if (state === "fail" && message)
        this.report.test({ file, path, status: "failed", message, suite: path.length > 0 });
      for (const child of task.tasks) this.record(child, file, [...path, child.name]);
    } else {
      const failed = task.fails && message?.includes("Expect test to fail") ? "unexpected" : "failed";
      const status =
        state === "pass"
          ? task.fails
            ? "skipped"
            : "passed"
          : state === "fail" || state === "run"
            ? failed
            : "skipped";
      this.report.test({ file, path, status, message });
    }
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(
      modules.map(({ task }) => task),
      errors,
    );
  }

  // Vitest 2 calls only this, and Vitest 3 calls both.
  onFinished(files = [], errors = []) {
    if (this.finished) return;
    this.finished = true;
    const inOrder = files.toSorted((a, b) => (a.projectName ?? "").localeCompare(b.projectName ?? ""));
    for (const file of inOrder) this.record(file, file.filepath, []);
    const message = errors.length > 0 ? messageOf(errors[0]) : undefined;
    this.report.test({ path: [], status: message ? "failed" : "done", message });
  }
}

module.exports = { hookArguments, Reporter };
