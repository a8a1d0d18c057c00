import { clip, plural, verifyResultRows, type Finding, type TestChange, type VerifyResult } from "@runassay/core";
import type { Conclusion } from "../job.ts";
import { type Judged, verdictOf, verdictOrder } from "./findings.ts";
import type { Judgement } from "./judge/judge.ts";
import { tally } from "./outcome.ts";
import type { Trials } from "./trials.ts";

/** Of one code, only this many findings are listed. The result and `tests.json` have the rest. */
const findingsPerCode = 10;

const changeOrder: TestChange["change"][] = ["broken", "failing", "flaky", "lost", "fixed", "added", "removed"];

function listed(findings: Judged[]): Finding[] {
  const worstFirst = findings.toSorted((a, b) => verdictOrder.indexOf(a.verdict) - verdictOrder.indexOf(b.verdict));
  return [...Map.groupBy(worstFirst, ({ code }) => code).values()].flatMap((group) =>
    group.slice(0, findingsPerCode).map(({ verdict: _, ...each }, n) => {
      const more = group.length - findingsPerCode;
      return more > 0 && n === findingsPerCode - 1
        ? { ...each, message: `${each.message} ${more} more are like it.` }
        : each;
    }),
  );
}

export function resultOf(
  { changes, patched, putBack, hidden, changeShownBy }: Judgement,
  trials: Trials,
): VerifyResult {
  const byChange = Map.groupBy(changes, ({ change }) => change);
  const count = (change: TestChange["change"]): number => byChange.get(change)?.length ?? 0;
  return {
    runners: [...new Set(trials.runs.flatMap(({ outcome }) => outcome.runners))],
    counts: {
      ...tally(patched.tests.values()),
      broken: count("broken"),
      failing: count("failing"),
      flaky: count("flaky"),
      lost: count("lost"),
      fixed: count("fixed"),
      added: count("added"),
      removed: count("removed"),
    },
    changes: changeOrder.flatMap((change) => byChange.get(change) ?? []).slice(0, verifyResultRows),
    changesLeftOut: Math.max(0, changes.length - verifyResultRows),
    ...(hidden && { hidden: hidden.counts }),
    ...(changeShownBy && { changeShownBy }),
    putBack: putBack.slice(0, verifyResultRows),
    runs: trials.runs.map(({ run }) => run),
  };
}

function passSummary({ counts, hidden }: VerifyResult, findings: Finding[]): string {
  const parts = [
    `${plural(counts.passed, "test")} ${counts.passed === 1 ? "passes" : "pass"}`,
    counts.fixed > 0 && `${counts.fixed} fixed`,
    counts.added > 0 && `${counts.added} added`,
    counts.failing > 0 && `${counts.failing} failing as on the base`,
    hidden && `${hidden.passed} hidden`,
  ].filter(Boolean);
  const unshown = findings.some(({ code }) => code === "NO_TEST_SHOWS_CHANGE") ? " No test shows the change." : "";
  return `${parts[0]}${parts.length > 1 ? ` (${parts.slice(1).join(", ")})` : ""}.${unshown}`;
}

export function conclude(judged: Judged[], result: VerifyResult | null): Conclusion {
  const verdict = verdictOf(judged);
  const findings = listed(judged);
  const [first] = findings;
  if (verdict === "PASSED" && result) return { verdict, findings, result, summary: passSummary(result, findings) };
  const others = judged.filter((each) => each.verdict !== "PASSED").length - 1;
  const subject = first?.test ?? first?.file;
  const sentence = /^.*?\.(?= [A-Z]|$)/s.exec(first?.message ?? "")?.[0] ?? first?.message ?? "";
  const summary = `${subject ? `${clip(subject, 120)}: ` : ""}${clip(sentence, 300)}${others > 0 ? ` And ${plural(others, "more finding")}.` : ""}`;
  return { verdict, findings, result, summary };
}

/** Every test of every run, for the artifact `tests.json`. */
export async function* allResults({ runs }: Trials): AsyncIterable<Uint8Array> {
  for (const [index, { run, outcome }] of runs.entries()) {
    const tests = Array.from(outcome.tests.values(), ({ name, file, status, message }) => ({
      test: name,
      file,
      status,
      message,
    }));
    yield Buffer.from(`${index === 0 ? '{"runs":[' : ","}\n${JSON.stringify({ ...run, tests })}`);
  }
  yield Buffer.from("\n]}\n");
}
