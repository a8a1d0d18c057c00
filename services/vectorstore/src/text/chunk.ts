import type { Location } from "@runassay/core";

/** A stretch of a document under one heading or on one page. It ends where the next starts. */
export interface Section {
  start: number;
  location: Location;
}

export interface Chunking {
  tokens: number;
  overlap: number;
}

/** A slice of the document's text. */
export interface Chunk {
  start: number;
  end: number;
  location: Location;
}

interface Piece {
  start: number;
  end: number;
  tokens: number;
}

// Counts about as WordPiece does. It is the same for every model, so a change of model keeps the passages.
const token = /\p{sc=Latin}{1,7}|\d{1,3}|[\p{sc=Cyrillic}\p{sc=Greek}]{1,3}|\S/gu;

/** Where to cut, from best to worst: paragraphs, sentences and table rows, lines, words, characters. */
const cuts = [/\n[ \t]*\n/g, /[.!?]["')\]]?\s|[。！？]|\|\n/g, /\n/g, /\s+/g, /\P{M}\p{M}{0,8}/gu];

function countTokens(text: string): number {
  let count = 0;
  for (token.lastIndex = 0; token.test(text);) count++;
  return count;
}

function* pieces(text: string, span: { start: number; end: number }, most: number, level = 0): Generator<Piece> {
  const part = text.slice(span.start, span.end);
  const tokens = countTokens(part);
  const cut = cuts[level];
  if (tokens <= most || !cut) return yield { ...span, tokens };
  let start = span.start;
  for (const found of part.matchAll(cut)) {
    const end = span.start + found.index + found[0].length;
    yield* pieces(text, { start, end }, most, level + 1);
    start = end;
  }
  if (start < span.end) yield* pieces(text, { start, end: span.end }, most, level + 1);
}

/** Gathers pieces up to the size. Each span after the first starts with the end of the one before. */
function* spans(all: Iterable<Piece>, { tokens, overlap }: Chunking): Generator<[number, number]> {
  let held: Piece[] = [];
  let size = 0;
  for (const piece of all) {
    const first = held[0];
    if (first && size + piece.tokens > tokens) {
      yield [first.start, piece.start];
      let kept = 0;
      const from = held.findLastIndex((last) => (kept += last.tokens) > Math.min(overlap, tokens - piece.tokens));
      held = held.slice(from + 1);
      size = held.reduce((sum, last) => sum + last.tokens, 0);
    }
    held.push(piece);
    size += piece.tokens;
  }
  const [first, last] = [held[0], held.at(-1)];
  if (first && last) yield [first.start, last.end];
}

const table = /^(\|.*\|)[ \t]*\n\|[-:| ]+\n(?:\|.*\n?)+/gm;

/** Splits a document into passages. A section of up to twice the size stays whole. */
export function chunk(text: string, sections: Section[], chunking: Chunking): Chunk[] {
  const chunks: Chunk[] = [];
  for (const [position, { start, location }] of sections.entries()) {
    const end = sections[position + 1]?.start ?? text.length;
    const body = text.slice(start, end);
    const whole = countTokens(body) <= 2 * chunking.tokens;
    const tables = body.matchAll(table);
    let inTable = tables.next().value;
    const all = whole
      ? [[0, body.length] as const]
      : spans(pieces(body, { start: 0, end: body.length }, chunking.tokens), chunking);
    for (const [from, to] of all) {
      const raw = body.slice(from, to);
      const { length } = raw.trim();
      if (length === 0) continue;
      while (inTable && inTable.index + inTable[0].length <= from) inTable = tables.next().value;
      const tableHeader = inTable && inTable.index < from ? inTable[1]?.slice(0, 500) : undefined;
      const at = start + to - raw.trimStart().length;
      chunks.push({ start: at, end: at + length, location: tableHeader ? { ...location, tableHeader } : location });
    }
  }
  return chunks;
}

/** What is indexed for a passage: its text, under its document's title and its headings. */
export function indexedText(title: string, { heading, tableHeader }: Location, text: string): string {
  return [title, heading, tableHeader, text].filter(Boolean).join("\n");
}
