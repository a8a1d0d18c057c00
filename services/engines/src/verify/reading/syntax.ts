import jsTokens from "js-tokens";

export type Language = "javascript" | "python" | "go" | "rust" | "shell" | "other";

const extensions: [RegExp, Language][] = [
  [/\.([cm]?[jt]sx?|vue|svelte)$/, "javascript"],
  [/\.py[iw]?$/, "python"],
  [/\.go$/, "go"],
  [/\.rs$/, "rust"],
  [/\.(sh|bash|bats|mk)$|(^|\/)(GNUm|[Mm])akefile$/, "shell"],
  [/\.(c|h|cc|cpp|hpp|java|kt|cs|rb|php|pl|lua|swift)$/, "other"],
];

/** The language of a file of code; undefined for data and documents. */
export function languageOf(path: string): Language | undefined {
  return extensions.find(([pattern]) => pattern.test(path))?.[1];
}

const quoted = (quote: string, breaks = "\\n"): string =>
  `${quote}[^${quote}\\\\${breaks}]*(?:\\\\[^][^${quote}\\\\${breaks}]*)*(?:${quote}|\\\\?$|(?=\\n))`;
const tripleQuoted = (quote: string): string => String.raw`${quote}{3}[^]*?(?:${quote}{3}(?<=(?<!\\)(?:\\\\)*...)|$)`;
const slashComment = String.raw`//.*|/\*[^]*?(?:\*/|$)`;

const tokens = (comment: string, ...strings: string[]): RegExp => new RegExp(`(${comment})|${strings.join("|")}`, "g");

const tokenPatterns: Record<Exclude<Language, "javascript">, RegExp> = {
  python: tokens("#.*", tripleQuoted('"'), tripleQuoted("'"), quoted('"'), quoted("'")),
  go: tokens(slashComment, quoted('"'), quoted("'"), "`[^`]*`"),
  rust: tokens(
    String.raw`//.*|/\*`,
    String.raw`\b[bc]?r(?<hashes>#{0,255})"[^]*?(?:"\k<hashes>|$)`,
    quoted('"', ""),
    String.raw`'(?:[^'\\\n]|\\.[^'\n]{0,8})'`,
  ),
  shell: tokens(String.raw`(?<=^|\s)#.*`, quoted('"'), quoted("'")),
  other: tokens(slashComment, quoted('"'), quoted("'")),
};

/** A comment, or else a string. */
interface Span {
  start: number;
  end: number;
  comment: boolean;
}

function* javascriptSpans(text: string): Generator<Span> {
  let end = 0;
  // The slash that closes a JSX tag would start a regular expression, and that would hide what follows.
  for (const token of jsTokens(text.replaceAll(/<\/(?=[\w.:-]{0,200}>)|\/>(?<=\}\s{0,80}\/>)/g, "  "))) {
    const start = end;
    end += token.value.length;
    // What is never closed is JSX, such as "src/*".
    if (/Comment|String|Template|Regular/.test(token.type) && !("closed" in token && !token.closed))
      yield { start, end, comment: token.type.endsWith("Comment") };
  }
}

/** Rust's comments nest. */
function endOfRustComment(text: string, start: number): number {
  let depth = 0;
  for (const { 0: mark, index } of text.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === "/*" ? 1 : -1;
    if (depth === 0) return start + index + 2;
  }
  return text.length;
}

const isDocstring = (text: string, at: number): boolean =>
  /^("""|''')/.test(text.slice(at, at + 3)) &&
  /(^|:|#.*)$/.test(
    text
      .slice(Math.max(0, at - 200), at)
      .replace(/r$/, "")
      .trim(),
  );

function* spansOf(text: string, language: Language): Generator<Span> {
  if (language === "javascript") return yield* javascriptSpans(text);
  const pattern = new RegExp(tokenPatterns[language]);
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { index: start, 1: comment } = match;
    if (language === "rust" && comment === "/*") pattern.lastIndex = endOfRustComment(text, start);
    yield {
      start,
      end: pattern.lastIndex,
      comment: comment !== undefined || (language === "python" && isDocstring(text, start)),
    };
  }
}

function blanked(text: string, spans: Iterable<Span>): string {
  let [result, at] = ["", 0];
  for (const { start, end } of spans) {
    result += text.slice(at, start) + text.slice(start, end).replaceAll(/[^\n]+/g, ({ length }) => " ".repeat(length));
    at = end;
  }
  return result + text.slice(at);
}

/** The text with comments and Python's docstrings blanked. Every offset stays. */
export function withoutComments(text: string, language: Language): string {
  return blanked(
    text,
    spansOf(text, language).filter(({ comment }) => comment),
  );
}

/** The text with comments and strings blanked, so that its brackets can be matched. Every offset stays. */
export function skeletonOf(text: string, language: Language): string {
  return blanked(text, spansOf(text, language));
}

/** With each long run of white space made short, as a blanked comment leaves one. Patterns then need not search it again and again. */
export function squeezed(text: string): string {
  return text.replaceAll(/\s{20,}/g, (run) => `${run.includes("\n") ? "\n" : ""}${run.at(-1)}`);
}

/** Where the item that starts at `from` ends: after its braces, or its semicolon. */
export function endOfItem(skeleton: string, from: number): number {
  let depth = 0;
  for (let at = from; at < skeleton.length; at++) {
    const character = skeleton[at] ?? "";
    if ("([{".includes(character)) depth++;
    else if (")]}".includes(character) && --depth < 0) return at;
    if (depth === 0 && (character === "}" || character === ";")) return at + 1;
  }
  return skeleton.length;
}

export function wholeWord(word: string): RegExp {
  return new RegExp(`(?<![\\w-])${RegExp.escape(word)}(?![\\w-])`);
}
