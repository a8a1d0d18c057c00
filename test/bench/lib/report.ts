// Benchmarks print Markdown, to be pasted into docs/performance.md.
import { loadavg } from "node:os";

/** The exit status of a benchmark that ran to its end and missed a target. Any other but 0 means that it broke. */
export const missedStatus = 3;

/** Three significant digits, and every digit before the point: 0.0192, 1.16, 12,345. */
export function shown(value: number, unit = "") {
  const digits = Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  return `${value.toLocaleString("en", digits)} ${unit}`.trim();
}

export type Row = Record<string, string | number | undefined>;

/** Prints a table whose columns are the rows' keys, with the load under which it was measured. */
export function table(title: string, rows: Row[]) {
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const cell = (value: Row[string] = "") => (typeof value === "number" ? shown(value) : value);
  const lines = [columns, columns.map(() => "---"), ...rows.map((row) => columns.map((name) => cell(row[name])))];
  console.log(`${title} (load average ${loadavg()[0]!.toFixed(1)})\n`);
  console.log(`${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}\n`);
}

/** A row for a figure that has no target. */
export const figure = (name: string, value: number, unit?: string) => ({ Figure: name, Measured: shown(value, unit) });

function target(words: string, meets: (value: number, bound: number) => boolean) {
  return (name: string, value: number, bound: number, unit?: string) => {
    const met = meets(value, bound);
    if (!met) process.exitCode = missedStatus;
    return { ...figure(name, value, unit), Target: `${words} ${shown(bound)}`, Result: met ? "met" : "**missed**" };
  };
}

/** A row for a figure with its target. A miss sets the exit status, and the benchmark goes on. */
export const atMost = target("at most", (value, bound) => value <= bound);
export const atLeast = target("at least", (value, bound) => value >= bound);
