import { isFinished, standingOf, type Finding, type Run } from "@runassay/core";
import { columns, exitStatusOf, print, type GlobalOptions } from "./output.ts";

/** How each kind's result reads in a terminal. A kind without a line here shows its result as JSON. */
const resultTexts: Record<string, (() => Promise<(run: Run) => string>) | undefined> = {
  ask: async () => (await import("./knowledge/text.ts")).askText,
  verify: async () => (await import("./verify/table.ts")).verifyText,
  task: async () => (await import("./task/text.ts")).taskText,
};

function itemsText({ items }: Run): string {
  if (items.length === 0) return "";
  const rows = items.map(({ id, grade = "", result, error }) => [
    id,
    grade,
    error?.message ?? JSON.stringify(result ?? {}),
  ]);
  return columns([["ITEM", "GRADE", "RESULT"], ...rows]);
}

function plainResultText(run: Run): string {
  return [run.result && JSON.stringify(run.result, undefined, 2), itemsText(run)].filter(Boolean).join("\n");
}

/** A finding's message, after the test or file that it is about. */
export function findingText({ test, file, message }: Finding): string {
  return [test ?? file, message].filter(Boolean).join(": ");
}

export async function printRun(run: Run, options: GlobalOptions): Promise<void> {
  const resultText = (options.json ? undefined : await resultTexts[run.kind]?.()) ?? plainResultText;
  print(options, run, () => {
    const findings = run.findings.map((finding) => `${finding.code}: ${findingText(finding)}`).join("\n");
    const next = isFinished(run.phase)
      ? `Receipt: runassay receipt get ${run.id}`
      : `Wait for it: runassay runs wait ${run.id}`;
    return [`${standingOf(run)}  ${run.summary}`, resultText(run), findings, next].filter(Boolean).join("\n\n");
  });
}

/** Prints a run that the command waited for, and takes the exit status from it. */
export async function concludeWith(run: Run, options: GlobalOptions): Promise<void> {
  await printRun(run, options);
  process.exitCode = exitStatusOf(run);
}
