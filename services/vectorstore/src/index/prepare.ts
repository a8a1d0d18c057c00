import type { DocumentInput, Location } from "@runassay/core";
import { canonicalJson, sha256Hex } from "@runassay/mesh";
import { storable } from "../text/analyse.ts";
import { chunk, indexedText, type Chunking, type Section } from "../text/chunk.ts";

/** A document, ready to be stored. */
export interface Prepared {
  id: string;
  title: string;
  source: string | null;
  text: string;
  digest: string;
  fingerprint: string;
  metadata: NonNullable<DocumentInput["metadata"]>;
  passages: { start: number; location: Location; text: string; indexed: string }[];
}

/** The row of a record, which is a document that stands wholly in one. */
export function recordRow({ sections: [only, another] = [] }: DocumentInput): number | undefined {
  return only?.start === 0 && !another ? only.location.row : undefined;
}

/** Equal for two documents that give the same passages. A record that only moved to another row costs no embedding. */
export function fingerprintOf(document: DocumentInput, chunking: Chunking): string {
  const { title = "", text, metadata = {}, sections = [] } = document;
  const isRecord = recordRow(document) !== undefined;
  const outline = sections.map(({ start, location: { heading, page, row, tableHeader } }) => [
    start,
    heading,
    page,
    ...[isRecord ? undefined : row, tableHeader].filter((part) => part !== undefined),
  ]);
  return sha256Hex(canonicalJson([title, metadata, outline, chunking]) + text);
}

/** Cleans the text section by section, so that their starts stay true. */
function cleaned({ text, sections = [] }: DocumentInput): { text: string; sections: Section[] } {
  const given = [{ start: 0, location: {} as Location }, ...sections.toSorted((a, b) => a.start - b.start)];
  let whole = "";
  const moved = given.map(({ start, location }, at) => {
    const section = { start: whole.length, location };
    whole += storable(text.slice(start, given[at + 1]?.start));
    return section;
  });
  return { text: whole, sections: moved };
}

export function prepare(document: DocumentInput, fingerprint: string, chunking: Chunking): Prepared {
  const { id, source = null, metadata = {} } = document;
  const { text, sections } = cleaned(document);
  const title = storable(document.title ?? "").trim();
  const passages = chunk(text, sections, chunking).map(({ start, end, location }) => {
    const slice = text.slice(start, end);
    return { start, location, text: slice, indexed: indexedText(title, location, slice) };
  });
  return { id, title, source, text, digest: `sha256:${sha256Hex(text)}`, fingerprint, metadata, passages };
}
