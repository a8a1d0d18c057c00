import { stripVTControlCharacters } from "node:util";
import { messageOf, RunassayError, standingOf, type Phase, type Run, type Verdict } from "@runassay/core";

/** The options that every command gets. */
export interface GlobalOptions {
  json?: boolean;
}

/** Text from a run can hold anything, and must not steer the terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, undefined, 2));
}

/** Prints the value as JSON if that was asked for, otherwise as text. */
export function print({ json }: GlobalOptions, value: unknown, text: () => string): void {
  if (json) printJson(value);
  else console.log(printable(text()));
}

/** Lays rows out in columns. The last column takes the room that it needs. */
export function columns(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replace(/\s+/g, " ")));
  const widths = cells[0]?.map((_, at) => cells.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0)) ?? [];
  return cells
    .map((row) =>
      row
        .map((cell, at) => cell.padEnd(widths[at] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

const exitStatuses: Partial<Record<Phase | Verdict, number>> = {
  Succeeded: 0,
  PASSED: 0,
  FAILED: 1,
  INCONCLUSIVE: 3,
  NOT_RUN: 3,
};

export function exitStatusOf(run: Pick<Run, "phase" | "verdict" | "checkRequested">): number {
  return exitStatuses[standingOf(run)] ?? 4;
}

export function reportFailure(cause: unknown, json: boolean): void {
  const { code, httpStatus } = RunassayError.from(cause);
  const message = messageOf(cause);
  if (json) printJson({ error: { code, message } });
  console.error(cause instanceof RunassayError ? `runassay: ${printable(message)}` : cause);
  process.exitCode = httpStatus < 500 ? 2 : 4;
}
