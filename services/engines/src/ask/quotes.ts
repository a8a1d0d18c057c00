import type { Citation, Hit } from "@runassay/core";

/** Texts that differ only in Unicode form and white space are equal after this. */
export function normalised(text: string): string {
  return text.normalize("NFD").replace(/\s+/g, " ").trim();
}

/** Where a quote stands in a text. It may not start or end inside a character. */
export function findQuote(text: string, quote: string): { start: number; end: number } | undefined {
  const wanted = normalised(quote);
  if (!/[\p{L}\p{N}]/u.test(wanted)) return undefined;
  let plain = "";
  const origins = new Map<number, number>();
  for (const { 0: unit, index } of text.matchAll(/\s+|[^]\p{M}*/gu)) {
    origins.set(plain.length, index);
    plain += unit.trim() ? unit.normalize("NFD") : " ";
  }
  origins.set(plain.length, text.length);
  for (let at = plain.indexOf(wanted); at >= 0; at = plain.indexOf(wanted, at + 1)) {
    const [start, end] = [origins.get(at), origins.get(at + wanted.length)];
    if (start !== undefined && end !== undefined) return { start, end };
  }
  return undefined;
}

/** The passages that this run has retrieved. Nothing else can be cited. */
export class Sources {
  readonly #passages = new Map<string, Hit>();

  add(hit: Hit): void {
    this.#passages.set(hit.passageId, hit);
  }

  hold(words: string): boolean {
    const wanted = normalised(words);
    return this.#passages.values().some(({ title, text }) => normalised(`${title}\n${text}`).includes(wanted));
  }

  /** The citation, with the document's own characters as its quote, or why there is none. */
  cite({ passageId, quote }: { passageId: string; quote: string }): Citation | string {
    const passage = this.#passages.get(passageId);
    if (!passage) return "no search of this run returned that passageId";
    const found = findQuote(passage.text, quote);
    if (!found) return "that passage does not hold the quote word for word";
    const { documentId, title, version, digest, location } = passage;
    const [start, end] = [passage.start + found.start, passage.start + found.end];
    return {
      documentId,
      quote: passage.text.slice(found.start, found.end),
      title,
      passageId,
      version,
      digest,
      start,
      end,
      location,
    };
  }
}
