import { clip } from "@runassay/core";
import { PatchError } from "../findings.ts";
import type { Allowance } from "./allowance.ts";
import type { Hunk } from "./hunk.ts";
import { fromBytes } from "./parse.ts";

const bom = "\xEF\xBB\xBF";

/** Ways to compare a hunk's line with a file's, strictest first. */
const likenesses: ((line: string) => string)[] = [
  (line) => line,
  (line) => {
    let end = line.length;
    while (end > 0 && " \t\r".includes(line[end - 1] ?? "")) end--;
    return line.slice(line.startsWith(bom) ? bom.length : 0, end);
  },
];

/** A file's lines under one likeness, and where each stands. */
interface View {
  lines: string[];
  places(line: string): number[];
}

function viewOf(file: string[], like: (line: string) => string): View {
  const lines = file.map(like);
  let index: Map<string | undefined, number[]> | undefined;
  return { lines, places: (line) => (index ??= Map.groupBy(lines.keys(), (at) => lines[at])).get(line) ?? [] };
}

interface Placed {
  at: number;
  hunk: Hunk;
  repaired: boolean;
}

function locate(path: string, hunk: Hunk, views: View[], allowance: Allowance): Placed {
  const old = hunk.lines.filter(({ sign }) => sign !== "+").map(({ text }) => text);
  const { statedAt } = hunk;
  const ways = views.map((view, index) => {
    const wanted = old.map(likenesses[index] ?? String);
    function fits(at: number): boolean {
      const misfit = wanted.findIndex((line, n) => view.lines[at + n] !== line);
      allowance.spend("hunkComparisons", misfit < 0 ? wanted.length : misfit + 1);
      return at <= view.lines.length && misfit < 0;
    }
    return { view, wanted, fits };
  });
  // Line numbers tell equal passages apart, so a hunk that fits where it says is in no doubt.
  const stated = statedAt === undefined ? -1 : ways.findIndex(({ fits }) => fits(statedAt));
  if (statedAt !== undefined && stated >= 0) return { at: statedAt, hunk, repaired: stated > 0 };

  const start = JSON.stringify(
    clip(fromBytes(old.find((line) => line.trim()) ?? hunk.lines[0]?.text ?? "").trim(), 80),
  );
  for (const { view, wanted, fits } of ways) {
    // Only the places of the hunk's rarest line need a look. A hunk without old lines fits anywhere.
    const [rarest] = wanted
      .map((line, n) => ({ n, places: view.places(line) }))
      .toSorted((a, b) => a.places.length - b.places.length);
    const [at, other] = (rarest?.places.values().map((place) => place - rarest.n) ?? [0, 1].values())
      .filter(fits)
      .take(2);
    if (at === undefined) continue;
    if (other === undefined) return { at, hunk, repaired: true };
    const message = `The hunk at ${start} fits at line ${at + 1} and at line ${other + 1}, and its header names neither. Give it the right line number or more context.`;
    throw new PatchError("PATCH_AMBIGUOUS", message, path);
  }
  const message = `The lines of the hunk at ${start} are not in the file. Make the patch against this base.`;
  throw new PatchError("PATCH_DOES_NOT_APPLY", message, path);
}

/** Finds each hunk's one place in a file, and gives the file's new text, with its own context and line endings. */
export function applyHunks(
  path: string,
  content: string,
  hunks: Hunk[],
  allowance: Allowance,
): { text: string; repaired: boolean } {
  const file = allowance.lines(content, "\n");
  const unended = file.at(-1) !== "";
  if (!unended) file.pop();
  const views = likenesses.map((like) => viewOf(file, like));
  const placed = hunks.map((hunk) => locate(path, hunk, views, allowance)).toSorted((a, b) => a.at - b.at);

  const removed = new Set<number>();
  const added = new Map<number, string[]>();
  let endsBare = unended;
  let changedUpTo = 0;
  for (const { at, hunk } of placed) {
    // Added lines follow the file's line endings if the hunk's old lines had to.
    const sample = hunk.lines.find(({ sign }) => sign !== "+");
    const crlf = file[at]?.endsWith("\r") ?? false;
    const convert = sample !== undefined && crlf !== sample.text.endsWith("\r") && !(unended && at === file.length - 1);
    let line = at;
    const firstChange = at + hunk.lines.findIndex(({ sign }) => sign !== " ");
    if (firstChange < changedUpTo)
      throw new PatchError("PATCH_MALFORMED", `Two hunks change line ${firstChange + 1}. Join them into one.`, path);
    for (const each of hunk.lines) {
      if (each.sign === "+") {
        const text = convert ? each.text.replace(/\r?$/, crlf && !each.noNewline ? "\r" : "") : each.text;
        added
          .set(line, added.get(line) ?? [])
          .get(line)
          ?.push(text);
      } else if (each.sign === "-") removed.add(line++);
      else line++;
      if (each.sign !== " ") changedUpTo = line;
    }
    if (line === file.length && hunk.lines.some((each) => each.noNewline)) {
      endsBare = hunk.lines.some((each) => each.noNewline && each.sign !== "-");
    }
  }

  const out: string[] = [];
  for (let line = 0; line <= file.length; line++) {
    for (const text of added.get(line) ?? []) out.push(text);
    if (line < file.length && !removed.has(line)) out.push(file[line] ?? "");
  }
  return {
    text: out.join("\n") + (endsBare || out.length === 0 ? "" : "\n"),
    repaired: placed.some((each) => each.repaired),
  };
}
