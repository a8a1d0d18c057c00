import { AskResult, type Hit, type Run } from "@runassay/core";
import { printable } from "../output.ts";

/** Where a passage or a quote comes from. */
export function placeOf({
  documentId,
  location: { page, heading, row },
}: Pick<Hit, "documentId" | "location">): string {
  return [documentId, page && `page ${page}`, row && `row ${row}`, heading].filter(Boolean).join(", ");
}

export function askText(run: Run): string {
  const result = AskResult.safeParse(run.result).data;
  if (!result) return "";
  const { answer, citations, searches, tasks } = result;
  if (answer === null) {
    const open = tasks.filter(({ status }) => status === "open").map(({ description }) => `Open: ${description}`);
    return [...searches.map(({ query }) => `Searched: ${query}`), ...open].join("\n");
  }
  return [
    answer,
    "",
    ...citations.map((citation, at) => `[${at + 1}] ${placeOf(citation)}: "${citation.quote.replace(/\s+/g, " ")}"`),
  ].join("\n");
}

const barWidth = 24;

/** A bar that rewrites itself in a terminal, and goes when disposed. Elsewhere, standard error stays quiet. */
export function progressBar(): Disposable & { show(fraction: number, words: string): void } {
  function write(line: string): void {
    if (process.stderr.isTTY)
      process.stderr.write(`\r\u001B[K${printable(line).slice(0, (process.stderr.columns || 80) - 1)}`);
  }
  return {
    show(fraction, words) {
      const part = Math.min(1, fraction || 0);
      write(`${"█".repeat(Math.round(barWidth * part)).padEnd(barWidth, "░")} ${Math.floor(100 * part)}%  ${words}`);
    },
    [Symbol.dispose]: () => write(""),
  };
}
