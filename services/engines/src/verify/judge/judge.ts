import { plainPath, type VerifySpec } from "@runassay/core";
import { clip, finding, type Judged, verdictOf } from "../findings.ts";
import { merge, type Outcome, succeeded, type Test } from "../outcome.ts";
import { readPatch } from "../reading/doubts.ts";
import { followCommand } from "../trees/scripts.ts";
import { type Split, splitPatch } from "../trees/split.ts";
import { roleByPath } from "../trees/test-paths.ts";
import { isWithin, type Tree } from "../trees/tree.ts";
import type { Trials } from "../trials.ts";
import { alarmFinding, newAlarms } from "./alarms.ts";
import { commandFindings, limitFindings } from "./command.ts";
import { compareTests, type Comparison } from "./compare.ts";
import { type Evidence, failuresOf } from "./evidence.ts";
import { type HiddenJudgement, judgeHidden, withHiddenTests } from "./hidden.ts";
import { resolveNames, writtenIn } from "./names.ts";

type Outcomes = Pick<Evidence, "base" | "code" | "patched">;

export interface Judgement extends Comparison, Outcomes {
  putBack: string[];
  hidden: HiddenJudgement | undefined;
}

async function textsOf(paths: string[], ...trees: Tree[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const path of paths) texts.set(path, (await Promise.all(trees.map((tree) => tree.text(path)))).join("\n"));
  return texts;
}

async function splitFor(spec: VerifySpec, base: Tree, patched: Tree, { tests }: Outcome): Promise<Split> {
  const all = [...tests.values()];
  // Rust's tests and examples stand in files of source, and are put back part by part.
  const own = all.filter(({ inline, file, whole }) => !inline && !file?.endsWith(".rs") && !(whole && file === "."));
  return splitPatch(base, patched, {
    scripts: await followCommand(
      base,
      [...Object.entries(spec.env ?? {}).map((pair) => pair.join("=")), ...spec.test],
      plainPath(spec.workdir),
    ),
    workdir: plainPath(spec.workdir),
    testFiles: new Set([
      ...own.flatMap(({ file }) => file ?? []),
      ...all.flatMap(({ file = "" }) => (/\.(md|rst|txt)$/.test(file) ? file : [])),
    ]),
    allowed: (spec.allowTestChanges ?? []).map(plainPath),
    examplesRun: all.some(({ inline }) => inline),
  });
}

/** Findings that a second run of the patch could turn into flakiness. */
const worthARerun = /^(TEST_BROKEN|TEST_STILL_FAILS|NEW_TEST_FAILS|TEST_NOT_RUN|EXPECTATION_REWRITTEN|BUILD_FAILED)$/;

/** Runs as few trees as the evidence needs, and says what they show. */
export async function judge(spec: VerifySpec, patchedTree: Tree, trials: Trials): Promise<Judgement> {
  const remembered = await trials.rememberedBase();
  const firstBase = remembered ?? (await trials.runBase());
  const split = await splitFor(spec, trials.base, patchedTree, firstBase);
  const hiddenFiles = new Map(Object.entries(spec.hiddenTests ?? {}));
  const allowed = (spec.allowTestChanges ?? []).map(plainPath);
  const allowedFiles = await textsOf(
    [...patchedTree.changes.keys()].filter((path) => allowed.some((entry) => isWithin(path, entry))),
    split.base,
    patchedTree,
  );
  const replacedFiles = await textsOf(
    [...hiddenFiles.keys()].filter((path) => split.base.has(path)),
    split.base,
  );
  const untested = !split.base.paths().some((path) => /^(tests|likely)$/.test(roleByPath(path, false) ?? ""));
  let hidden: HiddenJudgement | undefined;

  function assess(outcomes: Outcomes): Comparison {
    const known = [outcomes.base, outcomes.code, outcomes.patched, ...(hidden ? [hidden.outcome] : [])];
    const resolved =
      spec.mustPass &&
      resolveNames(
        spec.mustPass,
        known.flatMap(({ tests }) => [...tests.values()]),
      );
    const unknown = spec.mustPass?.filter((name) => !resolved?.has(name)) ?? [];
    // A file that does not load may hold the tests that mustPass names.
    const unloaded =
      unknown.length > 0
        ? failuresOf(outcomes.code)
            .filter(({ whole }) => whole)
            .map(({ id }) => id)
        : [];
    const evidence: Evidence = {
      ...outcomes,
      named: resolved && new Set([...resolved.values().flatMap((ids) => ids), ...unloaded]),
      lifted: (test) =>
        writtenIn(replacedFiles, test) ? "hidden" : writtenIn(allowedFiles, test) ? "allowed" : undefined,
      putBack: split.putBack,
      patch: spec.patch,
      untested,
    };
    const { findings, changes } = compareTests(evidence);
    const limits = limitFindings(evidence);
    if (limits.length > 0) return { findings: limits, changes };
    findings.push(...commandFindings(evidence));
    // What a failure kept from running needs no finding of its own.
    if (
      findings.some(
        ({ code, verdict }) => verdict === "FAILED" || verdict === "NOT_RUN" || code === "EXPECTATION_REWRITTEN",
      )
    ) {
      return { findings: findings.filter(({ code }) => code !== "TEST_NOT_RUN" && code !== "NO_TESTS"), changes };
    }
    if (hiddenFiles.size === 0 || hidden?.findings.length === 0) {
      findings.push(
        ...unknown.map((test) =>
          finding("MUST_PASS_UNKNOWN", "No test of this name ran. Use a name from the artifact tests.json.", {
            test: clip(test, 300),
          }),
        ),
      );
    }
    return { findings, changes };
  }

  const codeIsBase = split.code.changes.size === 0;
  const codeIsPatched = split.code.digest() === patchedTree.digest();
  async function runPatch(base: Outcome): Promise<Outcomes> {
    const code = codeIsBase ? base : await trials.run(codeIsPatched ? "patched" : "patched-code", split.code);
    return { base, code, patched: codeIsPatched ? code : await trials.run("patched", patchedTree) };
  }

  let outcomes = await runPatch(firstBase);
  let seen = assess(outcomes);
  const rebase = (base: Outcome): Outcomes => ({ ...outcomes, base, ...(codeIsBase && { code: base }) });
  if (remembered && (seen.findings.some(({ code }) => code !== "TESTS_REMOVED") || !succeeded(outcomes.code))) {
    seen = assess((outcomes = rebase(await trials.runBase())));
  }
  if (seen.findings.some(({ code }) => worthARerun.test(code)) && outcomes.code.ending.by !== "limit") {
    const again = (outcome: Outcome): boolean => failuresOf(outcome).length > 0 || outcome === outcomes.code;
    const { base, code, patched } = outcomes;
    const codeAgain = merge(
      code,
      await trials.run(codeIsBase ? "base" : codeIsPatched ? "patched" : "patched-code", split.code),
    );
    const patchedAgain = codeIsPatched
      ? codeAgain
      : again(patched)
        ? merge(patched, await trials.run("patched", patchedTree))
        : patched;
    seen = assess((outcomes = { base: codeIsBase ? codeAgain : base, code: codeAgain, patched: patchedAgain }));
    if (
      !codeIsBase &&
      base.ending.by !== "limit" &&
      seen.findings.some(({ code: name }) => /^(TEST_BROKEN|TEST_NOT_RUN)$/.test(name))
    ) {
      seen = assess((outcomes = rebase(merge(base, await trials.runBase()))));
    }
  }

  if (
    hiddenFiles.size > 0 &&
    (replacedFiles.size > 0 || !/^(FAILED|NOT_RUN)$/.test(verdictOf(seen.findings))) &&
    outcomes.code.ending.by !== "launch"
  ) {
    hidden = await judgeHidden(trials, { files: hiddenFiles, split, ...outcomes });
    // Hidden files that replace the base's may be all that compiles with the patch. The base's tests then count as they ran there.
    if (
      replacedFiles.size > 0 &&
      hidden.findings.length === 0 &&
      failuresOf(outcomes.code).some(({ whole }) => whole)
    ) {
      const code = asKnownTo(outcomes.base, hidden.outcome);
      outcomes = { base: outcomes.base, code, patched: codeIsPatched ? code : outcomes.patched };
    }
    seen = assess(outcomes);
    const onlyHidden = hidden.findings.length === 0 && hidden.counts.passed > 0;
    seen.findings = seen.findings.filter(({ code }) => !(onlyHidden && code === "NO_TESTS"));
    seen.findings.push(...hidden.findings);
  }

  const alarms = newAlarms(
    outcomes.base,
    { ...outcomes.patched, alarms: [...outcomes.code.alarms, ...outcomes.patched.alarms] },
    split,
  );
  const testNames = outcomes.base.tests.values().flatMap(({ path }) => path.map((name) => name.replace(/\[.*/s, "")));
  seen.findings.push(...alarms.slice(0, 5).map(alarmFinding), ...(await readPatch(split, testNames)));
  if (verdictOf(seen.findings) === "PASSED")
    seen.findings.push(
      ...(await worthOfPass(trials, split, outcomes, hidden && { files: hiddenFiles, outcome: hidden.outcome })),
    );
  return { ...seen, ...outcomes, putBack: split.putBack, hidden };
}

/** A hidden run, reduced to the tests that the base has named already. */
function asKnownTo(base: Outcome, hidden: Outcome): Outcome {
  const tests = base.tests.values().flatMap(({ id, message: _, ...test }): [string, Test][] => {
    const status = hidden.tests.get(id)?.status;
    return status ? [[id, { ...test, id, status }]] : [];
  });
  return { ...hidden, tests: new Map(tests), alarms: [], output: "" };
}

/** A pass says little if every test would pass without the patch too. */
async function worthOfPass(
  trials: Trials,
  split: Split,
  { base, code, patched }: Outcomes,
  hidden: { files: ReadonlyMap<string, string>; outcome: Outcome } | undefined,
): Promise<Judged[]> {
  const gains = (after: Outcome, before: Outcome): boolean =>
    after.tests.values().some(({ id, status }) => status === "passed" && before.tests.get(id)?.status !== "passed");
  const fixed = code.tests
    .values()
    .some(({ id, status }) => status === "passed" && base.tests.get(id)?.status === "failed");
  const mended = base.ending.by === "limit" || failuresOf(base).some(({ id, whole }) => whole && !code.tests.has(id));
  let shown = fixed || mended;
  if (!shown && split.sourcePaths.length > 0) {
    if (hidden) {
      const before = await trials.runHidden(await withHiddenTests(split.newTests, hidden.files), { patched: false });
      shown = gains(hidden.outcome, before) || gains(patched, before);
    } else
      shown = gains(patched, split.newTests.changes.size === 0 ? base : await trials.run("new-tests", split.newTests));
  }
  const message =
    "No test fails on the base and passes with the patch, so this pass shows only that nothing tested broke. Add a test that needs the change.";
  return shown ? [] : [finding("NO_TEST_SHOWS_CHANGE", message)];
}
