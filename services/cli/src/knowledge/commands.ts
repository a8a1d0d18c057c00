import { chosenCollection, type DocumentSummary, type KnowledgeApi, limits, RunassayError } from "@runassay/core";
import { columns, print, printable, type GlobalOptions } from "../output.ts";
import { openSession } from "../session.ts";
import { placeOf, progressBar } from "./text.ts";

function filterOf(pairs: string[] | undefined): Record<string, string[]> | undefined {
  if (!pairs) return undefined;
  const filter = new Map<string, string[]>();
  for (const pair of pairs) {
    const [, field, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!field) throw new RunassayError("INVALID_INPUT", `--filter ${pair}: write it as FIELD=VALUE.`);
    filter.set(field, [...(filter.get(field) ?? []), value]);
  }
  return Object.fromEntries(filter);
}

export async function search(
  words: string[],
  options: GlobalOptions & { collection?: string; limit: number; filter?: string[] },
): Promise<void> {
  await using session = await openSession();
  const { knowledge } = session.api;
  const request = { query: words.join(" "), limit: options.limit, filter: filterOf(options.filter) };
  const result = await knowledge.search(await chosenCollection(knowledge, options.collection), request);
  if (result.notice) console.error(printable(`This search was only lexical. ${result.notice}`));
  print(options, result, () => {
    const hits = result.hits.map(
      (hit) => `${hit.score.toFixed(2)}  ${hit.title} (${placeOf(hit)})\n${hit.text.replace(/^(?=.)/gm, "      ")}`,
    );
    return hits.join("\n\n") || "No passage matches.";
  });
}

export async function list(options: GlobalOptions): Promise<void> {
  await using session = await openSession();
  const collections = await session.api.knowledge.listCollections();
  const rows = collections.map((one) => [
    one.name,
    `${one.documents ?? ""}`,
    `${one.passages ?? ""}`,
    one.remote ?? one.model ?? "none",
  ]);
  print(options, { collections }, () => columns([["NAME", "DOCUMENTS", "PASSAGES", "MODEL OR SERVER"], ...rows]));
}

export async function* everyDocument(knowledge: KnowledgeApi, collection: string): AsyncGenerator<DocumentSummary> {
  let cursor: string | undefined;
  do {
    const page = await knowledge.listDocuments(collection, { cursor, limit: limits.documentsAtOnce });
    yield* page.documents;
    cursor = page.nextCursor;
  } while (cursor);
}

export async function documents(name: string, options: GlobalOptions): Promise<void> {
  await using session = await openSession();
  const all = await Array.fromAsync(everyDocument(session.api.knowledge, name));
  const rows = all.map(({ id, status, passages, title, error }) => [id, status, String(passages), error ?? title]);
  print(options, { documents: all }, () => columns([["ID", "STATUS", "PASSAGES", "TITLE OR ERROR"], ...rows]));
}

export async function remove(name: string, ids: string[], options: GlobalOptions): Promise<void> {
  await using session = await openSession();
  const { deleted } = await session.api.knowledge.change(name, { delete: ids });
  print(options, { deleted }, () => `Deleted ${deleted} of ${ids.length}.`);
}

export async function drop(name: string, options: GlobalOptions): Promise<void> {
  await using session = await openSession();
  await session.api.knowledge.deleteCollection(name);
  print(options, {}, () => `Deleted ${name}.`);
}

export async function reindex(name: string, options: GlobalOptions): Promise<void> {
  await using session = await openSession();
  let progress = { done: 0, total: 0, finished: false };
  {
    using bar = progressBar();
    while (!progress.finished) {
      bar.show(progress.done / progress.total, `${progress.done} passages`);
      progress = await session.api.knowledge.reindex(name);
    }
  }
  print(options, progress, () => `The ${progress.total} passages of ${name} have the present model.`);
}
