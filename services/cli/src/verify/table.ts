import { clip, VerifyResult, type Run } from "@runassay/core";
import { columns } from "../output.ts";

const mostRows = 15;

/** What a verify run says of its tests, cut to a screen. */
export interface Table {
  /** The start of each failure's text is `why`. */
  rows: { change: string; before: string; after: string; test: string; why: string }[];
  /** Sentences for below the table. */
  notes: string[];
}

export function tableOf({ id, result }: Run): Table {
  const parsed = VerifyResult.safeParse(result);
  if (!parsed.success) return { rows: [], notes: [] };
  const { changes, changesLeftOut, counts, hidden } = parsed.data;
  const rows = changes.slice(0, mostRows).map(({ change, base, patched, test, message = "" }) => {
    const why = message.replace(/\s+/g, " ").trim();
    return { change, before: base, after: patched, test, why: clip(why, 100) };
  });
  const more = changes.length - rows.length + changesLeftOut;
  const tally = ({ passed, failed, skipped }: NonNullable<typeof hidden>): string =>
    `${passed} passed, ${failed} failed, ${skipped} skipped.`;
  const notes = [
    more > 0 && `And ${more} more: runassay artifacts get ${id} tests.json`,
    `With the change: ${tally(counts)}`,
    hidden && `Hidden tests: ${tally(hidden)}`,
  ];
  return { rows, notes: notes.filter((note) => typeof note === "string") };
}

/** The flags that resubmit with a finding's `mustPass`, if they fit on a screen. */
function resubmitFlags({ findings }: Run): string | undefined {
  const tests = findings.find((finding) => finding.mustPass)?.mustPass;
  if (!tests || tests.length > mostRows) return undefined;
  return tests.map((test) => `--must-pass '${test.replaceAll("'", String.raw`'\''`)}'`).join(" ") || "--no-must-pass";
}

export function verifyText(run: Run): string {
  const { rows, notes } = tableOf(run);
  const cells = rows.flatMap(({ change, before, after, test, why }) => [
    [change, before, after, test],
    ...(why ? [["", "", "", `↳ ${why}`]] : []),
  ]);
  const flags = resubmitFlags(run);
  return [
    rows.length > 0 && columns([["CHANGE", "BEFORE", "AFTER", "TEST"], ...cells]),
    ...notes,
    flags && `To excuse the tests that failed before too, add: ${flags}`,
  ]
    .filter(Boolean)
    .join("\n");
}
