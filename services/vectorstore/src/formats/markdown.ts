import type { Location } from "@runassay/core";
import type { Section } from "../text/chunk.ts";

export interface Extracted {
  title?: string | undefined;
  text: string;
  sections: Section[];
}

const frontMatter = /^---[ \t]*\n([^]{0,20000}?)\n---[ \t]*(?:\n|$)/;
const titleField = /^title:[ \t]*(.+)$/im;

interface Heading {
  start: number;
  end: number;
  level: number;
  words: string;
}

function* headings(text: string, from: number): Generator<Heading> {
  let fence: string | undefined;
  let [start, before, twoBefore] = [from, "", ""];
  for (const line of text.slice(from).split("\n")) {
    const end = start + line.length;
    const marks = /^ {0,3}(```+|~~~+)/.exec(line)?.[1];
    const level = /^ {0,3}(#{1,6})[ \t]/.exec(line)?.[1]?.length;
    if (fence) fence = marks?.startsWith(fence) ? undefined : fence;
    else if (marks) fence = marks;
    else if (level) yield { start, end, level, words: line.trim().slice(level, 300).replace(/\s#+$/, "").trim() };
    else if (/^(={3,}|-{3,})\s*$/.test(line) && /^[^\s#`~]/.test(before) && !twoBefore.trim()) {
      yield {
        start: start - before.length - 1,
        end,
        level: line.startsWith("=") ? 1 : 2,
        words: before.slice(0, 300).trim(),
      };
    }
    [start, before, twoBefore] = [end + 1, line, before];
  }
}

/** Keeps the text as it is, and finds its title and its sections. A heading with nothing under it joins the next section. */
export function fromMarkdown(text: string, knownTitle?: string): Extracted {
  const front = frontMatter.exec(text);
  const from = front?.[0].length ?? 0;
  const all = [...headings(text, from)];
  const stated = titleField
    .exec(front?.[1] ?? "")?.[1]
    ?.trim()
    .replace(/^(["'])(.*)\1$/, "$2");
  const title = knownTitle || stated || all[0]?.words;
  const sections: Section[] = [];
  let path: Heading[] = [];
  let bareFrom: number | undefined = 0;
  let previousEnd = from;
  for (const heading of all) {
    if (text.slice(previousEnd, heading.start).trim()) bareFrom = heading.start;
    else sections.pop();
    path = [...path.filter(({ level }) => level < heading.level), heading];
    const names = path.map(({ words }) => words).filter((words, at) => at > 0 || words !== title);
    const location: Location = names.length > 0 ? { heading: names.join(" > ").slice(-1000) } : {};
    sections.push({ start: bareFrom, location });
    previousEnd = heading.end;
  }
  return { title, text, sections };
}
