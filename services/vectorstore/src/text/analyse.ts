import { stemmer } from "stemmer";

/** Recorded with each collection. Raise it when the terms of a text change. */
export const analyserVersion = 1;

// Lucene's English list.
const stopWords = new Set(
  "a an and are as at be but by for if in into is it no not of on or such that the their then there these they this to was will with".split(
    " ",
  ),
);

const unspaced = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const letter = String.raw`[\p{L}\p{N}\p{M}]`;
const run = new RegExp(`[${letter}&&[${unspaced}]]{1,200}|[${letter}--[${unspaced}]]{1,64}`, "gv");
const startsUnspaced = new RegExp(`^[${unspaced}]`, "v");
const ascii = /^\p{ASCII}*$/u;

let segmenter: Intl.Segmenter | undefined;

function runs(text: string): string[] {
  if (ascii.test(text)) return text.toLowerCase().match(/[a-z0-9]{1,64}/g) ?? [];
  const unaccented = text.normalize("NFKD").replace(/(?<=\p{sc=Latin})\p{M}+/gu, "");
  return unaccented.normalize("NFC").toLowerCase().replaceAll("ß", "ss").match(run) ?? [];
}

function isUnspaced(word: string): boolean {
  return word.charCodeAt(0) > 0xe00 && startsUnspaced.test(word);
}

function segments(word: string): string[] {
  segmenter ??= new Intl.Segmenter("und", { granularity: "word" });
  return Array.from(segmenter.segment(word), ({ segment }) => segment);
}

/** A text's words in order, in lower case and without Latin accents. */
export function words(text: string): string[] {
  return runs(text).flatMap((word) => (isUnspaced(word) ? segments(word) : word));
}

const stems = new Map<string, string>();

function stem(word: string): string {
  let found = stems.get(word);
  if (found !== undefined) return found;
  if (stems.size > 50_000) stems.clear();
  // A copy, since a slice would keep its whole text alive.
  const own = Buffer.from(word).toString();
  stems.set(own, (found = stemmer(own)));
  return found;
}

/** What BM25 counts, for passages and queries alike. Scripts without spaces give their words and their pairs of characters. */
export function terms(text: string): string[] {
  const found: string[] = [];
  for (const word of runs(text)) {
    if (isUnspaced(word)) {
      const characters = Array.from(word);
      const pairs = characters.slice(1).map((second, at) => `${characters[at]}${second}`);
      found.push(...pairs, ...segments(word).filter((segment) => !pairs.includes(segment)));
    } else if (!stopWords.has(word)) found.push(stem(word));
  }
  return found;
}

/** Text as both stores can keep it. */
export function storable(text: string): string {
  return text.replaceAll("\0", "").toWellFormed();
}
