import type { OutputExtractor } from "@runassay/core";
import { choiceLetter } from "./choice-letter.ts";
import { finalAnswer } from "./final-answer.ts";
import { lexicalSimilarities, tokensOf } from "./similarity.ts";

export interface Extractor {
  /** Tells a model how to end its reply. */
  instruction: string;
  read: (text: string) => string | undefined;
}

export function extractorFor(name: OutputExtractor, question: string): Extractor | undefined {
  if (name === "none") return undefined;
  if (name === "final_answer") {
    return {
      instruction: 'End with a line "Answer: " and the final answer alone.',
      read: (text) => finalAnswer(text, question),
    };
  }
  return {
    instruction: 'End with a line "Answer: " and the letter of your choice.',
    read: (text) => choiceLetter(text, question),
  };
}

/** A label in the form that the extractor gives. It may be an answer, or a whole worked solution. */
export function plainLabel(label: string | number, extractor: Extractor): string {
  const text = String(label).trim();
  return extractor.read(text.includes("\n") ? text : `Answer: ${text}`) ?? text;
}

/** How well free text matches a label, from 0 to 1: by the label's exact tokens first, and loosely after that. */
export function textQuality(text: string, label: string | number): number {
  const wanted = finalAnswer(`Answer: ${label}`);
  if (wanted !== undefined && wanted === finalAnswer(text)) return 1;
  const tokens = tokensOf(String(label));
  if (/^[\W\d]+$/.test(String(label)) && /\d/.test(String(label))) return 0;
  if (tokens.size > 0 && tokens.isSubsetOf(tokensOf(text))) return 1;
  return lexicalSimilarities([text, String(label)])[0]?.[1] ?? 0;
}
