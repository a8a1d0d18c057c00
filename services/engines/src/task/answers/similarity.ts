const dense = String.raw`\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー`;
const runs = new RegExp(String.raw`([${dense}]+)|(?:(?![${dense}])[\p{L}\p{N}\p{M}])+`, "gu");

/** Words; and character bigrams for scripts without spaces, and for Korean, whose words carry their particles. */
export function tokensOf(text: string): Set<string> {
  const tokens = new Set<string>();
  for (const [run, denseRun] of text.normalize("NFKC").toLowerCase().matchAll(runs)) {
    const characters = Array.from(denseRun ?? "");
    if (characters.length < 2) tokens.add(run);
    for (let at = 1; at < characters.length; at++) tokens.add(`${characters[at - 1]}${characters[at]}`);
  }
  return tokens;
}

/** Dice's coefficient of the tokens, for each pair of texts. */
export function lexicalSimilarities(texts: string[]): number[][] {
  const sets = texts.map(tokensOf);
  return sets.map((a, row) =>
    sets.map((b, column) => {
      if (texts[row] === texts[column]) return 1;
      return (2 * a.intersection(b).size) / (a.size + b.size || 1);
    }),
  );
}

/** Each text's mean similarity to the others. */
export function centralities(similarities: number[][]): number[] {
  return similarities.map((row, at) => mean(row.toSpliced(at, 1)));
}

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
}
