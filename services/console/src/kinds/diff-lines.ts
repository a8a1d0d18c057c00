export interface DiffLine {
  type: "added" | "removed" | "same" | "note";
  text: string;
  before?: number | undefined;
  after?: number | undefined;
}

export interface DiffFile {
  name: string;
  lines: DiffLine[];
}

const nameIn = (header: string): string => header.replace(/^"?[ab]\/|"?(\t.*)?$/g, "");

/** Makes visible the characters that would hide or reorder what a line says. */
function revealed(line: string): string {
  return line
    .replace(/\r$/, "")
    .replaceAll(
      /(?!\t)[\p{Cc}\p{Bidi_Control}\u200B\u2028\u2029]/gu,
      (sign) => `⟨U+${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`,
    );
}

/**
 * Sorts a patch's lines for display. Whether it applies is the engine's business, so nothing is refused:
 * a line that is not understood shows as a note. Only what the file's name says is left out.
 */
export function diffFiles(patch: string): DiffFile[] {
  const lines = patch.replace(/\n$/, "").split("\n").map(revealed);
  const files: DiffFile[] = [];
  let inGitHeader = false;
  let next: { before: number; after: number } | undefined;
  for (let at = 0; at < lines.length; at++) {
    const [text = "", second = "", third = ""] = lines.slice(at, at + 3);
    const names = text.startsWith("--- ") && second.startsWith("+++ ") && third.startsWith("@@");
    if (text.startsWith("diff --git ") || (names && !inGitHeader) || at === 0) {
      files.push({ name: "Text before the diff", lines: [] });
      next = undefined;
    }
    const file = files.at(-1) ?? { name: "", lines: [] };
    if (text.startsWith("diff --git ")) {
      file.name = nameIn(text.slice(text.search(/ "?b\//) + 1));
      inGitHeader = true;
    } else if (names) {
      const both = [text, second].map((line) => nameIn(line.slice(4))).filter((name) => name !== "/dev/null");
      file.name = [...new Set(both)].join(" → ");
      at++;
    } else if (text.startsWith("@@")) {
      const [, before, after] = /^@@ -(\d+)\S* \+(\d+)/.exec(text) ?? [];
      next = { before: Number(before), after: Number(after) };
      inGitHeader = false;
      file.lines.push({ type: "note", text });
    } else if (next && /^([ +-]|$)/.test(text)) {
      const type = text[0] === "+" ? "added" : text[0] === "-" ? "removed" : "same";
      const before = type === "added" ? undefined : next.before++ || undefined;
      const after = type === "removed" ? undefined : next.after++ || undefined;
      file.lines.push({ type, text: text.slice(1), before, after });
    } else if (!(inGitHeader && /^index [\da-f. ]+$/.test(text))) {
      file.lines.push({ type: "note", text });
    }
  }
  return files;
}
