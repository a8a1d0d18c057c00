import type { Citation } from "@runassay/core";
import { normalised, type Sources } from "./quotes.ts";
import type { Finish } from "./tools.ts";

export interface Checked {
  /** Null unless a citation holds. */
  answer: string | null;
  citations: Citation[];
  /** For the model. They repeat none of its words. */
  problems: string[];
}

const mark = /(?<!\\)\[(\d{1,2}(?:\s*,\s*\d{1,2})*)\]/g;
const quotation =
  /"([^"]+)"|“([^“”]+)”|«([^«»]+)»|「([^「」]+)」|(?<![\p{L}\p{N}])['‘]((?:[^'‘’]|['’](?=\p{L}))+)['’](?![\p{L}\p{N}])|^>+ *(.+)$/gmu;
/** A sentence ends after its marks, even those beyond the full stop. */
const sentenceEnd = /(?:[.!?]["”']?(?: ?\[[\d, ]+\])*(?:\s+(?![\s\p{Ll}[])|$)|[。！？](?:\[[\d, ]+\])*|\n+)/gu;

function sentences(text: string): string[] {
  const quoted = [...text.matchAll(quotation)].map(({ index, 0: all }) => [index, index + all.length] as const);
  const ends = [...text.matchAll(sentenceEnd)].map(({ index, 0: all }) => index + all.length);
  const cuts = ends.filter((end) => !quoted.some(([from, to]) => from < end && end < to));
  return [...cuts, text.length].map((end, at) => text.slice(cuts[at - 1] ?? 0, end)).filter(Boolean);
}

function marksIn(text: string): number[] {
  return [...text.matchAll(mark)].flatMap(([, list = ""]) => list.split(",").map(Number));
}

/** A client that shows an image or a link would fetch what a planted instruction chose. */
function withoutLinks(text: string, quotes: string[]): string {
  const isQuoted = (address: string): boolean => quotes.some((quote) => quote.includes(address));
  return text
    .replace(
      /!\[[^\]]*\]\([^)]*\)|<\/?(?:img|image|a|iframe|script|link|style|svg|video|audio|source|object|embed)\b[^>]*>/gi,
      "",
    )
    .replace(/\[([^\]]*)\]\(([^)]*)\)/g, (all, label: string, address: string) => (isQuoted(address) ? all : label))
    .replace(
      /(?:\b[a-z][a-z\d+.-]{0,20}:)?\/\/\S*[^\s.,;:!?)"”]|\b(?:www\.|mailto:|data:\w+\/|javascript:)\S+/gi,
      (address) => (isQuoted(address) ? address : "(link removed)"),
    )
    .replace(/!+(?=\[[^\]]*[^\d,\s\]])/g, "")
    .replace(/<(?=[a-z][^>]*=)/gi, "< ");
}

/** Checks what the model says against what the run retrieved, and remembers the quotes that failed. */
export class Checker {
  readonly #sources: Sources;
  readonly #question: string;
  readonly #invented = new Set<string>();

  constructor(sources: Sources, question: string) {
    this.#sources = sources;
    this.#question = normalised(question);
  }

  #isInvented(words: string, exempt = ""): boolean {
    // Writers put a sentence's own full stop, comma or mark inside the quotation marks.
    const bare = normalised(words.replace(mark, "")).replace(/[.,;:!?\s]+$/, "");
    return bare !== "" && !exempt.includes(bare) && !this.#sources.hold(bare);
  }

  /** Whether the text repeats a failed quote, or puts words in quotation marks that no passage has. */
  #misquotes(text: string, exempt = ""): boolean {
    const plain = normalised(text.replace(mark, "")).toLowerCase();
    if (this.#invented.values().some((quote) => plain.includes(quote))) return true;
    return text.matchAll(quotation).some((found) => this.#isInvented(found.slice(1).join(""), exempt));
  }

  /** The model's working notes, as the caller may see them. Unlike an answer, they may quote the question. */
  note(text: string): string {
    return this.#misquotes(text, this.#question)
      ? "(withheld: it quotes what no passage holds)"
      : withoutLinks(text, []);
  }

  check(finish: Finish): Checked {
    const results = finish.citations.map((citation) => this.#sources.cite(citation));
    const problems = results.flatMap((result, at) =>
      typeof result === "string" ? [`Citation ${at + 1}: ${result}.`] : [],
    );
    for (const { quote } of finish.citations.filter((given) => this.#isInvented(given.quote))) {
      for (const part of sentences(quote).filter((words) => this.#isInvented(words))) {
        this.#invented.add(
          normalised(part)
            .replace(/[.!?\s]+$/, "")
            .toLowerCase(),
        );
      }
    }
    const citations = results.filter((result) => typeof result !== "string");
    if (citations.length === 0) return { answer: null, citations, problems };

    const renumbered = (number: number): number =>
      citations.findIndex((citation) => citation === results[number - 1]) + 1;
    const kept = sentences(finish.answer).filter((sentence, at) => {
      const marks = marksIn(sentence);
      const unknown = marks.some((number) => results[number - 1] === undefined);
      const misquotes = this.#misquotes(sentence);
      if (unknown) problems.push(`Sentence ${at + 1} has a mark that matches no citation.`);
      if (misquotes) problems.push(`Sentence ${at + 1} quotes words that no retrieved passage holds.`);
      // Once a citation has failed, a sentence without marks may be the one that rested on it.
      return !misquotes && marks.every(renumbered) && (marks.length > 0 || citations.length === results.length);
    });
    const text = kept.join("").replace(mark, (all) =>
      marksIn(all)
        .map((number) => `[${renumbered(number)}]`)
        .join(""),
    );
    const quotes = citations.map(({ quote }) => quote);
    const answer = text.trim() || quotes.map((quote, at) => `"${quote}" [${at + 1}]`).join("\n");
    return { answer: withoutLinks(answer, quotes).trim(), citations, problems };
  }
}
