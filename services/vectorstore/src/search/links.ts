// A question of several hops names only its first. The passages for the next are those that the best ones point to,
// and that answer the rest of the query. Links are found at each search, so the order of arrival does not matter.
import { terms, words } from "../text/analyse.ts";
import { namesIn, properNames } from "../text/names.ts";
import type { Lexicon } from "./lexicon.ts";
import type { Passage, Reader } from "./reader.ts";
import type { Scores } from "./scores.ts";

interface Search {
  reader: Reader;
  lexicon: Lexicon;
  scores: Scores;
  /** The query's terms. */
  asked: string[];
  /** The scaled cosines of the passages that are closest to the query. */
  closeness: Map<number, number>;
}

const namesPerPassage = 12;
/** A name that is commoner than this links too much to mean anything. */
const leastRarity = 0.3;

/** A linked passage stays just below the one that links to it, and the stronger of two links stays ahead. */
function share(strength: number): number {
  return Math.min(strength, 0.999 - 0.0005 / Math.max(strength, 0.5));
}

/** Raises the documents whose titles the seeds name and, with `byNames`, the passages that share a proper name with them. */
export async function followLinks(
  { reader, lexicon, scores, asked, closeness }: Search,
  passages: Passage[],
  byNames: boolean,
): Promise<void> {
  const seeds = passages.map((passage) => ({
    ...passage,
    words: words(passage.text),
    score: scores.of(passage.number),
  }));
  const titles = await reader.named(seeds.map((seed) => seed.words));
  const isNew = (name: string[]): boolean => name.some((term) => !asked.includes(term));
  const links = seeds.map((seed) => ({
    seed,
    named: [...namesIn(seed.words, titles)],
    proper: byNames ? properNames(seed.text).map(terms).filter(isNew).slice(0, namesPerPassage) : [],
  }));
  await lexicon.load(links.flatMap(({ named, proper }) => [...named.flatMap(terms), ...proper.flat()]));

  for (const { seed, named, proper } of links) {
    const answered = new Set(terms(`${seed.title}\n${seed.text}`));
    const rest = lexicon.bm25(asked.filter((term) => !answered.has(term)));
    for (const name of named) {
      const rarity = lexicon.rarity(lexicon.mentions(terms(name)).length);
      for (const document of titles.get(name) ?? []) {
        if (document.includes(seed.number)) continue;
        const number = scores.bestAmong(document, rest);
        scores.raise(number, seed.score * share(rarity + 0.3 * (rest[number] ?? 0)));
      }
    }
    for (const name of proper) {
      const mentions = lexicon.mentions(name);
      const rarity = lexicon.rarity(mentions.length);
      for (const number of rarity > leastRarity ? mentions : []) {
        const relevance = rest[number] ?? 0;
        // One shared word is too weak a link, unless the passage also has some of the query.
        if (reader.allowed?.[number] === 0 || (relevance === 0 && name.length === 1)) continue;
        scores.raise(number, seed.score * share(0.7 * rarity + 0.25 * relevance + 0.4 * (closeness.get(number) ?? 0)));
      }
    }
  }
}
