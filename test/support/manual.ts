// The manual's code blocks. CONTRIBUTING.md says what the comment above each one means.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "./folders.ts";
import { start } from "./processes.ts";

export const pages = globSync(["*.md", "docs/*.md"], { cwd: repository }).toSorted();
export const readPage = (page: string) => readFileSync(join(repository, page), "utf8");

export const ways = ["checkout", "repository", "manifest", "workflow", "program", "cluster", "dry run", "values"];

const fenced = /^(?: *<!-- (?<mark>.*) -->\n)? *(?<fence>```+|~~~+)(?<language>.*)\n(?<code>[^]*?)^ *\k<fence>$/gm;

export function blocksOf(page: string, text = readPage(page)) {
  return Array.from(text.matchAll(fenced), ({ groups, index }) => {
    const { mark = "", language = "", code = "" } = groups!;
    const [, way, prints] = /^test: ([^,]+)(?:, prints (.+))?$/.exec(mark) ?? [];
    const place = `${page}:${text.slice(0, index).split("\n").length}`;
    return { place, language, code, way, prints, excuse: /^not run: (.+)/.exec(mark)?.[1] };
  });
}
export type Block = ReturnType<typeof blocksOf>[number];

export const blocks = pages.flatMap((page) => blocksOf(page));
export const blocksFor = (...wanted: string[]) => blocks.filter(({ way = "" }) => wanted.includes(way));

/** Runs shell as it is written, but for its placeholders, and gives its output. A failure of any command throws. */
export async function runShell(
  code: string,
  placeholders: Record<string, string>,
  options: Parameters<typeof start>[2],
) {
  const script = Object.entries(placeholders).reduce((text, [from, to]) => text.replaceAll(from, to), code);
  const { status, stdout, stderr } = await start("bash", ["-e", "-o", "pipefail", "-c", script], options).ended;
  if (status !== 0) throw new Error(`This ended with ${status}:\n${script}\n${stdout}${stderr}`);
  return stdout;
}
