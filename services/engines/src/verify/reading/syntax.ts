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
  `${quote}[^${quote}\\\\${breaks}]*(?:\\\\[^][^${quote}\\\\${breaks}]*)*${quote}`;
const slashComment = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
const regexLiteral = String.raw`/(?<=(?:[=(,:!&|?;{[]|\breturn) {0,2}/)(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.){0,200}\]){1,400}/`;

const tokens = (comment: string, ...strings: string[]): RegExp => new RegExp(`(${comment})|${strings.join("|")}`, "g");

const tokenPatterns: Record<Language, RegExp> = {
  javascript: tokens(slashComment, quoted('"'), quoted("'"), quoted("`", ""), regexLiteral),
  python: tokens("#.*", '"""[^]*?(?:"""|$)', "'''[^]*?(?:'''|$)", quoted('"'), quoted("'")),
  go: tokens(slashComment, quoted('"'), quoted("'"), "`[^`]*`"),
  rust: tokens(
    slashComment,
    String.raw`\bb?r(?<hashes>#*)"[^]*?"\k<hashes>`,
    quoted('"', ""),
    String.raw`'(?:[^'\\\n]|\\.[^'\n]{0,8})'`,
  ),
  shell: tokens(String.raw`(?<=^|\s)#.*`, quoted('"'), quoted("'")),
  other: tokens(slashComment, quoted('"'), quoted("'")),
};

const blank = (text: string): string => text.replaceAll(/[^\n]/g, " ");

/** The text with comments and Python's docstrings blanked. Every offset stays. */
export function withoutComments(text: string, language: Language): string {
  return text.replaceAll(tokenPatterns[language], (token: string, comment: string | undefined, at: unknown) => {
    const docstring =
      language === "python" &&
      /^("""|''')/.test(token) &&
      typeof at === "number" &&
      /(^|:|#.*)\s*r?$/.test(text.slice(Math.max(0, at - 200), at).trimStart());
    return comment !== undefined || docstring ? blank(token) : token;
  });
}

/** The text with comments and strings blanked, so that its brackets can be matched. Every offset stays. */
export function skeletonOf(text: string, language: Language): string {
  return text.replaceAll(tokenPatterns[language], blank);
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
