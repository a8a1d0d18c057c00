import { clip } from "@runassay/core";
import { PatchError } from "../findings.ts";
import type { Allowance } from "./allowance.ts";
import { type Hunk, hunkHeader, readHunk } from "./hunk.ts";

/** One file's part of a diff. Names are as written, prefixes and all; `null` is /dev/null. */
export interface Section {
  oldName: string | null;
  newName: string | null;
  /** The names come from `rename` or `copy` lines, which have no prefix. */
  moved?: "rename" | "copy";
  /** It starts with a `diff --git` line. */
  byGit?: true;
  newMode?: string;
  hunks: Hunk[];
  /** The `index` line and the data of a git binary patch. */
  binary?: string[];
}

/** Text is held with one character to a byte, so that a file in any encoding compares exactly. */
export const asBytes = (content: string | Uint8Array): string => Buffer.from(content).toString("latin1");
export const fromBytes = (bytes: string): string => Buffer.from(bytes, "latin1").toString();

const escapes: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** A name as git writes it, perhaps in quotes. */
function unquoted(text: string): string {
  const quoted = /^"((?:[^"\\]|\\.){0,20000})"/.exec(text)?.[1];
  const name = quoted?.replaceAll(/\\([0-7]{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCodePoint(Number.parseInt(code, 8)) : (escapes[code] ?? code),
  );
  return fromBytes(name ?? text);
}

/** A name without the time or the spaces that may follow it. Git ends one that has spaces of its own with a tab. */
function nameIn(text: string): string {
  return unquoted(text.replace(/\t.*|(?<! ) +(\d{4}-\d\d-\d\d \d\d:.*|$)/s, ""));
}

function fileName(header: string): string | null {
  const name = nameIn(header.slice(4));
  // `diff -N` marks a missing file with the epoch.
  return /^([ab]\/?)?\/dev\/null$/.test(name) || /\t(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? /.test(header)
    ? null
    : name;
}

/** With spaces in them, the two names of a `diff --git` line can be told apart only because they are equal. */
function gitNames(text: string): string[] {
  const middle = (text.length - 1) / 2;
  if (text[middle] === " ") return [text.slice(0, middle), text.slice(middle + 1)].map(unquoted);
  return text.split(/ (?="?b\/)/, 2).map(nameIn);
}

/** A diff in a Markdown list is indented as a whole. */
function dedent(lines: string[]): string[] {
  const first = lines.find(
    (line, at) => /^\s*diff --git /.test(line) || (/^\s*--- /.test(line) && /^\s*\+\+\+ /.test(lines[at + 1] ?? "")),
  );
  const indent = /^[ \t]*/.exec(first ?? "")?.[0];
  return indent ? lines.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line)) : lines;
}

function malformed(message: string): PatchError {
  return new PatchError("PATCH_MALFORMED", `${message} Send the output of \`git diff --binary\`.`);
}

function readGitHeader(section: Section, line: string): boolean {
  const [, key, value = ""] =
    /^(old mode|new mode|new file mode|deleted file mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index) (.*)/.exec(
      line,
    ) ?? [];
  if (key === "new mode" || key === "new file mode") section.newMode = value.trim();
  if (key === "new file mode") section.oldName = null;
  if (key === "deleted file mode") section.newName = null;
  if (key?.endsWith(" from")) Object.assign(section, { oldName: unquoted(value), moved: key.split(" ")[0] });
  if (key?.endsWith(" to")) section.newName = unquoted(value);
  return key !== undefined;
}

/** Finds the file sections in a text that may hold prose and Markdown fences too. */
export function parsePatch(text: string, allowance: Allowance): Section[] {
  const lineEnd = text.includes("\r+++ ") && !text.includes("\n+++ ") ? /\r\n?|\n/ : "\n";
  const raw = dedent(allowance.lines(asBytes(text.replace(/^\uFEFF/, "")), lineEnd));
  const lines = raw.map((line) => line.replace(/\r$/, ""));
  const sections: Section[] = [];
  let inGitHeader = false;
  let index = "";
  for (let at = 0; at < lines.length;) {
    const line = lines[at] ?? "";
    const section = sections.at(-1);
    if (line.startsWith("diff --git ")) {
      const [oldName = "", newName = ""] = gitNames(line.slice(11));
      sections.push({ oldName, newName, byGit: true, hunks: [] });
      inGitHeader = true;
    } else if (line.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ")) {
      const names = { oldName: fileName(line), newName: fileName(lines[++at] ?? "") };
      if (!inGitHeader || !section) sections.push({ ...names, hunks: [] });
      else if (!section.moved)
        Object.assign(section, {
          oldName: section.oldName === null ? null : names.oldName,
          newName: section.newName === null ? null : names.newName,
        });
      inGitHeader = false;
    } else if (hunkHeader.test(line)) {
      if (!section) throw malformed(`The hunk on line ${at + 1} has no "---" and "+++" lines to name its file.`);
      const { hunk, next, strayLine } = readHunk(raw, at, section.byGit ?? false);
      if (strayLine) throw malformed(`Line ${strayLine} is inside a hunk, but starts with none of " ", "+" and "-".`);
      if (hunk.lines.some(({ sign }) => sign !== " ")) section.hunks.push(hunk);
      inGitHeader = false;
      at = next - 1;
    } else if (line === "GIT binary patch" && section) {
      section.binary = [index, line];
      while (/^((literal|delta) \d+|[A-Za-z]\S{5,65}|)$/.test(lines[at + 1] ?? " "))
        section.binary.push(lines[++at] ?? "");
    } else if (/^Binary files .* differ$/.test(line)) {
      if (!inGitHeader || section?.newName !== null)
        throw malformed(`The patch lacks the content of a binary file: "${clip(fromBytes(line), 200)}".`);
    } else if (inGitHeader && section) {
      inGitHeader = readGitHeader(section, line);
      if (line.startsWith("index ")) index = line;
    }
    at++;
  }
  if (sections.length === 0) throw malformed('The patch holds no unified diff: no "---" and "+++" lines name a file.');
  return sections;
}
