import { isUtf8 } from "node:buffer";
import type { VerifyTerms } from "@runassay/core";
import { unpack } from "../verify/workspace/tree/archive.ts";
import { contentOf } from "../verify/workspace/tree/entries.ts";
import { quoted } from "./prompts.ts";
import type { Task } from "./task.ts";

/** Some 50,000 tokens. A file is shown whole or not at all, since a diff must match it exactly. */
const sourceCharacters = 200_000;

/** Of an archive's files that the task does not name, only this much is read. */
const readBytes = 20 * sourceCharacters;

type File = [path: string, text: string];

/** Dot files hold secrets more often than code, so they and dependencies go to a provider only if named. */
const isPrivate = (path: string): boolean => /(^|\/)(\.|node_modules\/)|\.(pem|key)$/.test(path);

/** Whether the path stands by itself in the question: `process.env.PORT` does not name `.env`. */
export function isNamed(path: string, question: string): boolean {
  for (let at = question.indexOf(path); at >= 0 && at < question.length; at = question.indexOf(path, at + 1)) {
    const before = question.slice(Math.max(0, at - 3), at).replace(/\.\/$/, "");
    const after = question.slice(at + path.length, at + path.length + 2);
    if (!/[\w./-]$/.test(before) && !/^(?:[\w/-]|\.\w)/.test(after)) return true;
  }
  return false;
}

async function* archived({ job, question }: Task, digest: string): AsyncIterable<File> {
  let bytes = 0;
  for await (const entry of unpack(job.read(digest))) {
    if (!("size" in entry) || entry.mode === "120000" || entry.size > sourceCharacters) continue;
    if (!isNamed(entry.path, question) && (isPrivate(entry.path) || (bytes += entry.size) > readBytes)) continue;
    const content = await contentOf(entry);
    if (isUtf8(content)) yield [entry.path, Buffer.from(content).toString()];
  }
}

/**
 * The source as a model is shown it: the files that the task names, then the smallest, as far as
 * there is room. Hidden tests are no part of it.
 */
export async function sourceText(task: Task, { source }: VerifyTerms): Promise<string> {
  const all = source.archive
    ? await Array.fromAsync(archived(task, source.archive))
    : Object.entries(source.files ?? {});
  const { named = [], others = [] } = Object.groupBy(all, ([path]) =>
    isNamed(path, task.question) ? "named" : "others",
  );
  const files = [
    ...named,
    ...others.filter(([path]) => !isPrivate(path)).toSorted(([, a], [, b]) => a.length - b.length),
  ];
  let room = sourceCharacters;
  const shown = files.filter(([path, text]) => {
    const fits = path.length + text.length <= room;
    if (fits) room -= path.length + text.length;
    return fits;
  });
  if (shown.length < files.length || source.git) {
    const seen = source.git ? "no file of a git source" : `only ${shown.length} files`;
    task.note("SOURCE_NOT_SHOWN", `The models were shown ${seen}. Put what they need in context.`);
  }
  return quoted(
    shown.map(([path, text]) => ({ label: `File ${path}`, text })),
    Infinity,
  );
}
