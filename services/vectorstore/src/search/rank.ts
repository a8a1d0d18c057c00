import { terms, words } from "../text/analyse.ts";
import { namesIn } from "../text/names.ts";
import { bestOf, Lexicon } from "./lexicon.ts";
import { followLinks } from "./links.ts";
import type { Passage, Reader } from "./reader.ts";
import { Scores } from "./scores.ts";

/** Which steps run. Only the benchmark leaves one out, to measure what it gives. */
export interface Steps {
  fusion: "none" | "scores" | "ranks";
  titlesInQuery: boolean;
  titleLinks: boolean;
  nameLinks: boolean;
  spread: boolean;
}

export type Ranked = Passage & { score: number };

const everyStep: Steps = { fusion: "scores", titlesInQuery: true, titleLinks: true, nameLinks: true, spread: true };
/** How many passages each side of the fusion puts forward. */
const depth = 100;
const seeds = 3;
const titleBonus = 0.4;
/** What a passage keeps of its score when a better one is from the same document. */
const laterPassageShare = 0.7;

/** The best few, scaled from 1 for the first to 0 for the one after the last. */
function scaled(scores: Iterable<[number, number]>, lowest: number): Map<number, number> {
  const sorted = [...scores].toSorted((a, b) => b[1] - a[1] || a[0] - b[0]);
  const [high = 0, low = lowest] = [sorted[0]?.[1], sorted[depth]?.[1]];
  return new Map(
    sorted
      .slice(0, depth)
      .map(([number, score]) => [number, Math.max(0, (score - low) / (high - low)) || Number(score === high)]),
  );
}

function fuse(sides: Map<number, number>[], fusion: Steps["fusion"]): Scores {
  const scores = new Scores();
  for (const side of sides) {
    for (const [place, [number, score]] of [...side].entries()) {
      // The root favours a passage that both sides like over one that only one side loves.
      scores.add(number, (fusion === "ranks" ? 61 / (61 + place) : Math.sqrt(score)) / sides.length);
    }
  }
  return scores;
}

/** The best passages for a query. docs/knowledge.md describes the steps, and what each gives. */
export async function rank(reader: Reader, query: string, limit: number, steps = everyStep): Promise<Ranked[]> {
  const lexicon = new Lexicon(reader);
  const [asked, queryWords] = [[...new Set(terms(query))], words(query)];
  // The signs are scanned here while the database reads.
  const [, titles, nearby] = await Promise.all([
    lexicon.load(asked),
    reader.named(steps.titlesInQuery ? [queryWords] : []),
    steps.fusion === "none" ? [] : reader.nearby(2 * depth),
  ]);
  const bm25 = lexicon.bm25(asked);
  const matching = bestOf(bm25, depth + 1);
  const lexical = scaled(
    matching.map((number) => [number, bm25[number] ?? 0]),
    0,
  );
  const closeness = scaled(await reader.cosines(nearby.length > 0 ? [...new Set([...matching, ...nearby])] : []), 0);
  const scores = fuse(closeness.size > 0 ? [lexical, closeness] : [lexical], steps.fusion);

  for (const name of namesIn(queryWords, titles)) {
    const rarity = lexicon.rarity(lexicon.mentions(terms(name)).length);
    if (rarity > 0)
      for (const passages of titles.get(name) ?? []) scores.add(scores.bestAmong(passages, bm25), titleBonus * rarity);
  }
  if (steps.titleLinks) {
    const from = await reader.passages(scores.best(seeds));
    await followLinks({ reader, lexicon, scores, asked, closeness }, from, steps.nameLinks);
  }

  const passages = await reader.passages(scores.best(2 * limit));
  const byScore = (a: Ranked, b: Ranked): number => b.score - a.score;
  const ranked = passages.map((passage) => ({ ...passage, score: scores.of(passage.number) })).toSorted(byScore);
  for (const [, ...others] of Map.groupBy(ranked, ({ documentId }) => documentId).values()) {
    for (const passage of steps.spread ? others : []) passage.score *= laterPassageShare;
  }
  return ranked.toSorted(byScore).slice(0, limit);
}
