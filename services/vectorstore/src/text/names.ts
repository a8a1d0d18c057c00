import { words } from "./analyse.ts";

const headWords = 3;
const longestWords = 16;

/** A document's name is its title's words, without a closing parenthesis. It is looked up by its first few. */
export function nameOf(title: string): { name: string; head: string } | undefined {
  const parts = words(title.replace(/\([^()]*\)\s*$/, ""));
  const name = parts.join(" ");
  if (name.length < 4 || parts.length > longestWords) return undefined;
  return { name, head: parts.slice(0, headWords).join(" ") };
}

/** The phrases that start at a word, from the shortest. */
function phrasesAt(text: string[], at: number, mostWords: number): string[] {
  let phrase = "";
  return text.slice(at, at + mostWords).map((word) => (phrase = phrase ? `${phrase} ${word}` : word));
}

/** The head of every name that could stand in the words. */
export function headsIn(text: string[]): string[] {
  return text.flatMap((_, at) => phrasesAt(text, at, headWords));
}

/** Every name with this head that could stand in the words. */
export function namesFrom(head: string, text: string[]): string[] {
  return text.flatMap((_, at) =>
    phrasesAt(text, at, headWords).includes(head) ? phrasesAt(text, at, longestWords) : [],
  );
}

/** The known names that stand in the words. A name inside a longer one does not count. */
export function namesIn(text: string[], known: ReadonlySetLike<string>): Set<string> {
  const found = new Set<string>();
  let coveredTo = 0;
  const firstWords = new Set(Iterator.from(known.keys()).map((name) => name.split(" ", 1)[0]));
  for (const [at, word] of text.entries()) {
    if (!firstWords.has(word)) continue;
    const phrases = phrasesAt(text, at, longestWords);
    const last = phrases.findLastIndex((phrase) => known.has(phrase));
    const [longest, end] = [phrases[last], at + last + 1];
    if (longest === undefined) continue;
    if (end > coveredTo) found.add(longest);
    coveredTo = Math.max(coveredTo, end);
  }
  return found;
}

const capitalised = /(?<![\p{L}\p{N}])\p{Lu}[\p{L}\p{N}]+(?:[ -](?:of |de |the )?\p{Lu}[\p{L}\p{N}]+){0,4}/gu;

/** Runs of capitalised words. One such word that opens a sentence is no sign of a name. */
export function properNames(text: string): string[] {
  const found = text
    .matchAll(capitalised)
    .filter(
      ({ 0: name, index }) => name.includes(" ") || !/(^|[.!?]\s+|\n)$/.test(text.slice(Math.max(0, index - 3), index)),
    );
  return [...new Set(found.map(([name]) => name))];
}
