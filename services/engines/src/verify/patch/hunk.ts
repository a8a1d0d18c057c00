export interface HunkLine {
  sign: " " | "+" | "-";
  /** Without the newline. A carriage return before it stays. */
  text: string;
  noNewline?: true;
}

export interface Hunk {
  /** The index of its first old line, as its header has it. */
  statedAt: number | undefined;
  lines: HunkLine[];
}

export const hunkHeader = /^@@(?:\s*-(\d+)(?:,(\d+))?\s+\+\d+(?:,(\d+))?)?/;

const isBlank = (line: string): boolean => line === "" || line === "\r";

function startsFile(lines: string[], at: number): boolean {
  const line = lines[at] ?? "";
  return (
    line.startsWith("diff ") ||
    (line.startsWith("--- ") && (lines[at + 1] ?? "").startsWith("+++ ") && hunkHeader.test(lines[at + 2] ?? ""))
  );
}

function namesOneFile(old: string, fresh: string): boolean {
  const [first, second] = [old, fresh].map((line) => line.slice(4).split("\t")[0]?.split("/").at(-1));
  return (
    !old.startsWith("--- ") || first === second || /^--- "?(a\/|\/dev\/null)/.test(old) || fresh.includes("/dev/null")
  );
}

/** Whether changed lines follow before the next header or fence, so that ending the hunk here would drop them. */
function moreChanges(lines: string[], from: number): boolean {
  for (let at = from; at < lines.length; at++) {
    const line = lines[at] ?? "";
    if (startsFile(lines, at) || /^(@@|```|~~~|-- \r?$)/.test(line)) return false;
    if (/^[+-]/.test(line) && !/^[+-] \S/.test(line)) return true;
    if (/^[+-]/.test(line) && !isBlank(lines[from - 1] ?? "")) return true;
  }
  return false;
}

/** Whether a hunk's lines follow some blank ones, and change something. A list, a rule or indented prose is no hunk's. */
function goesOn(lines: string[], from: number): boolean {
  let at = from;
  while (lines[at]?.trim() === "") at++;
  if (!/^([ +-]( {2}|\S|\t)|[+-]\r?$)/.test(lines[at] ?? "")) return false;
  while (lines[at]?.startsWith(" ") || lines[at]?.trim() === "") at++;
  return !startsFile(lines, at) && /^(?!-{3,}\r?$|-- \r?$)[+-]/.test(lines[at] ?? "");
}

/**
 * Reads the hunk whose header is at `start`. Agents miscount, so it runs for as long as the lines look like a
 * hunk's. The counts only settle whether a list after a blank line, or a mail signature, belongs to it.
 */
export function readHunk(
  lines: string[],
  start: number,
  byGit: boolean,
): { hunk: Hunk; next: number; strayLine?: number } {
  const [, first, oldCount = "1", newCount = "1"] = hunkHeader.exec(lines[start] ?? "") ?? [];
  const left = { old: Number(oldCount), new: Number(newCount) };
  const counted = (): boolean => first !== undefined && left.old === 0 && left.new === 0;
  const body: HunkLine[] = [];
  let blanks = 0;
  let at = start + 1;
  // Removing "-- x" and adding "++ y" looks like a file's header, except that the names are unlike, or that git would put its own line first.
  const lastTwo = (): boolean =>
    left.old === 1 &&
    left.new === 1 &&
    ((byGit && !!lines[at]?.startsWith("--- ")) || !namesOneFile(lines[at] ?? "", lines[at + 1] ?? ""));
  for (; at < lines.length && (!startsFile(lines, at) || lastTwo()); at++) {
    const line = lines[at] ?? "";
    const sign = isBlank(line) ? " " : line[0];
    const last = body.at(-1);
    if (counted() && (/^-- \r?$/.test(line) || (line.trim() === "" && !goesOn(lines, at)))) break;
    if (sign === "\\" && last) last.noNewline = true;
    else if (sign === " " || sign === "+" || sign === "-") {
      body.push({ sign, text: isBlank(line) ? line : line.slice(1) });
      blanks = isBlank(line) ? blanks + 1 : 0;
      if (sign !== "+") left.old--;
      if (sign !== "-") left.new--;
    } else break;
  }
  const statedAt = first === undefined ? undefined : Math.max(0, Number(first) - (oldCount === "0" ? 0 : 1));
  const hunk = { statedAt, lines: body.slice(0, body.length - blanks) };
  return !counted() && moreChanges(lines, at) ? { hunk, next: at, strayLine: at + 1 } : { hunk, next: at };
}
