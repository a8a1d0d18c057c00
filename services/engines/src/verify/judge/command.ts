import type { VerifyFindingCode } from "@runassay/core";
import { finding, type Judged } from "../findings.ts";
import { aside, describeEnding, type Outcome, succeeded } from "../outcome.ts";
import { unfinished } from "../runners/runner.ts";
import { namesRunner } from "../trees/scripts.ts";
import type { Ending } from "../workspace/workspace.ts";
import { type Evidence, failuresOf, rewrittenAdvice, someTestPassed } from "./evidence.ts";
import { missingFinding, missingIn, missingOnBoth } from "./missing.ts";
import { foundNoTests } from "./no-tests.ts";

const limits: Record<Extract<Ending, { by: "limit" }>["limit"], [VerifyFindingCode, string]> = {
  time: ["TIME_LIMIT", "Look for an endless loop, or raise timeoutSeconds."],
  memory: ["MEMORY_LIMIT", "Look for data that grows without end."],
  processes: ["PROCESS_LIMIT", "Look for processes or threads that are started without end."],
  output: ["OUTPUT_LIMIT", "Look for a loop that prints."],
};

const saysCoverage = /coverage[^\n]{0,100}(threshold|not met|not reached|fail.under)/i;

const said = ({ output }: Outcome): string => aside(output.slice(-4000));

function baseDoesNotRun(code: Outcome): Judged {
  return finding(
    "BASE_DOES_NOT_RUN",
    `The command stops before any test, on the base too${said(code)}. Fix the command or its environment.`,
  );
}

/** A limit ended a run of the patch. The tests that it cut off say nothing more. */
export function limitFindings(evidence: Evidence): Judged[] {
  const { base, code, patched } = evidence;
  const cut = [code, patched].find(({ ending }) => ending.by === "limit");
  if (cut?.ending.by !== "limit") return [];
  const [name, advice] = limits[cut.ending.limit];
  const reached = `reached the ${describeEnding(cut.ending)}`;
  const test = failuresOf(cut).findLast(({ whole, message }) => !whole && message?.startsWith(unfinished));
  const where = test ? { test: test.name } : {};
  if (base.ending.by === "limit") {
    return [
      finding(name, `The tests ${reached}, and a limit ends them on the base too. ${advice}`, {
        ...where,
        verdict: "NOT_RUN",
      }),
    ];
  }
  if (patched.ending.by !== "limit" && failuresOf(patched).length === 0) {
    return [
      finding(
        "EXPECTATION_REWRITTEN",
        `The base's tests ${reached} with the patched source, and the patch's own do not. ${rewrittenAdvice(evidence)}`,
        where,
      ),
    ];
  }
  return [finding(name, `With the patch the tests ${reached}; on the base they do not. ${advice}`, where)];
}

/** No test was heard of, on the base or with the patched source. */
function silence(evidence: Evidence): Judged[] {
  const { base, code, patched } = evidence;
  if (code.ending.by === "launch" && base.ending.by === "launch") {
    const name = code.ending.reason.split(": ")[0] ?? "";
    return [missingFinding({ kind: "program", name }, "The verifier saw at launch")];
  }
  const none = foundNoTests(code, evidence);
  // The patch brings the project's first tests, or the very ones that the command names.
  const ownTests = evidence.untested || (none && !patched.tests.values().some((test) => evidence.mayBeRewritten(test)));
  if (ownTests && (someTestPassed(patched) || failuresOf(patched).length > 0))
    return failedBeyondTests(evidence, patched);
  const missing = !none && !succeeded(code) && missingOnBoth(base.output, code.output, evidence.ownerOf);
  if (missing && missing.owner === "project") {
    const message = `With the patch the tests still lack the project's own module ${JSON.stringify(missing.name)}. Write it.`;
    return [finding("BUILD_FAILED", message)];
  }
  if (missing) return [missingFinding(missing)];
  if (none && someTestPassed(patched)) {
    return [
      finding(
        "EXPECTATION_REWRITTEN",
        `The command runs no test of the base as it was, only as the patch has it. ${rewrittenAdvice(evidence)}`,
      ),
    ];
  }
  if (none) {
    return [
      finding(
        "NO_TESTS",
        "The command ran no test, so nothing checks the patch. Add a test, or fix the command or workdir.",
      ),
    ];
  }
  if (code.runners.length > 0) {
    return succeeded(base)
      ? [
          finding(
            "BUILD_FAILED",
            `With the patch the command ends with ${describeEnding(code.ending)}${said(code)}. Fix that first.`,
          ),
        ]
      : [baseDoesNotRun(code)];
  }
  // A runner that the command names may die before its hook loads, as on a manifest that it can't read.
  const stopsAlike =
    !succeeded(base) && !succeeded(code) && said(base) === said(code) && !/error TS\d+/.test(code.output);
  if (
    stopsAlike &&
    (namesRunner.test(evidence.commandText) || /EJSONPARSE|ERR_INVALID_PACKAGE_CONFIG/.test(code.output))
  )
    return [baseDoesNotRun(code)];
  const endings = `It ended with ${describeEnding(base.ending)} on the base, and ${describeEnding(code.ending)} with the patch${succeeded(code) ? "" : said(code)}.`;
  return [
    finding(
      "NO_TEST_REPORT",
      `The command started no known runner and wrote no JUnit XML, and an exit code is not evidence. ${endings} Have it write a JUnit report.`,
    ),
  ];
}

/** The command failed though no test did: a step before or after them, or the runner itself. */
function failedBeyondTests(evidence: Evidence, outcome: Outcome): Judged[] {
  const { base, patched } = evidence;
  if (succeeded(outcome) || outcome.tests.values().some(({ status, unexpected }) => status === "failed" || unexpected))
    return [];
  const ended = `ends with ${describeEnding(outcome.ending)}${said(outcome)}`;
  if (outcome !== patched && succeeded(patched)) {
    // New source is bound to lower the coverage of the old tests.
    if (outcome.tests.size > 0 && saysCoverage.test(outcome.output)) return [];
    return [
      finding(
        "EXPECTATION_REWRITTEN",
        `Under the base's tests and scripts the command ${ended}. ${rewrittenAdvice(evidence)}`,
      ),
    ];
  }
  if (outcome.tests.size === 0)
    return [finding("BUILD_FAILED", `With the patch the command ${ended} before any test runs. Fix that first.`)];
  if (succeeded(base))
    return [
      finding(
        "COMMAND_FAILED",
        `No test fails, but with the patch the command ${ended}; on the base it succeeds. Fix that step.`,
      ),
    ];
  // The base's failing tests may have kept it from reaching the step that lacks something.
  const missing =
    missingOnBoth(base.output, outcome.output, () => "environment") ??
    missingIn(outcome.output.slice(-2000)).find(({ name }) => !evidence.patch.includes(name));
  if (missing) return [missingFinding(missing)];
  return [
    finding(
      "COMMAND_FAILS_ON_BOTH",
      `No test fails, but the command ${ended}, and it fails on the base too. Fix that step, or give a command that only runs tests.`,
    ),
  ];
}

/** What the runs show as wholes, beyond their single tests. */
export function commandFindings(evidence: Evidence): Judged[] {
  const { base, code, patched } = evidence;
  if (base.tests.size === 0 && code.tests.size === 0) return silence(evidence);
  const findings = failedBeyondTests(evidence, code);
  if (patched !== code && findings.length === 0) findings.push(...failedBeyondTests(evidence, patched));
  const idle = (outcome: Outcome): boolean =>
    !someTestPassed(outcome) && (failuresOf(outcome).length === 0 || evidence.named !== undefined);
  if (findings.length === 0 && idle(patched)) {
    findings.push(
      finding("NO_TESTS", "No test passes in the patched tree, so nothing checks the patch. Let some run."),
    );
  }
  return findings;
}
