import { endOfItem, skeletonOf } from "../reading/syntax.ts";

/** A stretch of a file that belongs to the tests, while the rest is source. */
interface Region {
  /** Tells which region of another version of the file is the same one. */
  key: string;
  start: number;
  end: number;
  /** It means the same at the end of the file, so it can go there if the other version has lost it. */
  movable?: boolean;
  /** A new one stays, as the item may need its documentation; it can only add a test. */
  example?: boolean;
}

const span = ({ index, 0: text }: RegExpExecArray): { start: number; end: number } => ({
  start: index,
  end: index + text.length,
});

const rustTestAttribute =
  /#\[(cfg\((?:all\((?:[^()\]]{0,200}, *)?)?test\b[^\]]{0,200}|(?:\w+::)*(?:test|rstest)(?:\([^\]]{0,200})?)\]/g;

/** Inline test modules, test functions, and whatever else is compiled only for tests. */
export function rustTestItems(text: string): Region[] {
  const skeleton = skeletonOf(text, "rust");
  const regions: Region[] = [];
  for (const { index } of skeleton.matchAll(rustTestAttribute)) {
    if (index < (regions.at(-1)?.end ?? 0)) continue;
    const before = /(#\[[^\]]{0,200}\]\s*)*$/.exec(skeleton.slice(Math.max(0, index - 300), index))?.[0].length ?? 0;
    const item = skeleton.slice(index).replace(/^(#\[[^\]]{0,200}\]\s*){1,50}/, "");
    // A field or a match arm ends at a comma, and is left as the patch has it.
    if (/^(pub(\([^)]{0,200}\))? +)?\w+ *:[^:]|^[^{;]{0,200}=>/.test(item)) continue;
    const named = /^(?:pub(?:\([^)]{0,200}\))? +)?(?:async +)?((?:mod|fn) +\w+)/.exec(item)?.[1];
    const [start, end] = [index - before, endOfItem(skeleton, index)];
    regions.push({
      key: named ?? item.slice(0, 200).split(/[{=]|(?<=;)/)[0] ?? "",
      start,
      end,
      movable: start === 0 || text[start - 1] === "\n",
    });
  }
  return regions;
}

/** Documentation comments that hold an example, by the item that they describe. */
function rustExamples(text: string, items: Region[]): Region[] {
  let next = 0;
  function isInItem({ start, end }: ReturnType<typeof span>): boolean {
    while ((items[next]?.end ?? Infinity) <= start) next++;
    return (items[next]?.start ?? Infinity) < end;
  }
  return Array.from(text.matchAll(/^(?:[ \t]*\/\/[/!].*\r?\n)+/gm))
    .filter((match) => /```|~~~/.test(match[0]) && !isInItem(span(match)))
    .map((match) => {
      const item = /\b(?:fn|struct|enum|trait|mod|type|macro_rules!) +\w+/.exec(
        text.slice(span(match).end, span(match).end + 500),
      );
      return {
        ...span(match),
        example: true,
        key: match[0].trimStart().startsWith("//!") ? "//!" : `/// ${item?.[0]}`,
      };
    });
}

/** Docstrings that hold a doctest, by the definition that they describe. */
function pythonExamples(text: string): Region[] {
  let owner = "module";
  const regions: Region[] = [];
  for (const match of text.matchAll(/^[ \t]*(?:async +)?(?:def|class) +(\w+)|("""|''')[^]*?\2/gm)) {
    if (match[1]) owner = match[1];
    else if (match[0].includes(">>> ")) regions.push({ ...span(match), key: owner, example: true });
  }
  return regions;
}

function vitestBlocks(text: string): Region[] {
  if (!text.includes("import.meta.vitest")) return [];
  const skeleton = skeletonOf(text, "javascript");
  const regions: Region[] = [];
  for (const { index } of skeleton.matchAll(/^if \(import\.meta\.vitest\b/gm)) {
    if (index >= (regions.at(-1)?.end ?? 0))
      regions.push({ key: "vitest", start: index, end: endOfItem(skeleton, index), movable: true });
  }
  return regions;
}

/** The keys of Cargo's `[package]` and `[lib]` that switch tests off. */
function cargoSwitches(text: string): Region[] {
  let section = "";
  const regions: Region[] = [];
  for (const match of text.matchAll(/^[ \t]*(?:\[+([^[\]\n]*)\]|([\w"'][\w"' .]*)= *(?:true|false)\b.*)/gm)) {
    const name = (match[1] ?? match[2] ?? "").replaceAll(/["' ]/g, "");
    if (match[1] !== undefined) section = `${name}.`;
    else if (/^(package\.autotests|lib\.(test|doctest|harness))$/.test(section + name))
      regions.push({ ...span(match), key: section + name });
  }
  return regions;
}

/** The sections of a TOML or INI file that configure tests. */
function testSections(text: string): Region[] {
  const headers = Array.from(text.matchAll(/^[ \t]*\[+([\w"' .:*-]+)\]+[ \t]*(?:#.*)?\r?$/gm));
  return headers
    .map(({ index, 1: name = "" }, n) => ({
      key: name.replaceAll(/["' ]/g, ""),
      start: index,
      end: headers[n + 1]?.index ?? text.length,
      movable: true,
    }))
    .filter(({ key }) =>
      /^(tool$|(tool[.:])?(pytest|coverage|tox|testenv|hatch\.envs|pdm\.scripts|poe)\b|test$|profile\.(test|dev)$|project\.entry-points\.pytest11)/.test(
        key,
      ),
    );
}

function regionsOf(path: string, text: string, examplesRun: boolean): Region[] {
  if (path.endsWith(".rs")) {
    const items = rustTestItems(text);
    return [...items, ...rustExamples(text, items)].toSorted((a, b) => a.start - b.start);
  }
  if (path.endsWith(".py")) return examplesRun ? pythonExamples(text) : [];
  if (/\.[cm]?[jt]sx?$/.test(path)) return vitestBlocks(text);
  if (/(^|\/)Cargo\.toml$/.test(path))
    return [...testSections(text), ...cargoSwitches(text)].toSorted((a, b) => a.start - b.start);
  return /(^|\/)(pyproject\.toml|setup\.cfg)$/.test(path) ? testSections(text) : [];
}

const testFields = ["scripts", "config", "jest", "mocha", "vitest", "ava", "tap", "c8", "nyc", "wireit"];

function graftManifest(code: string, tests: string): string {
  try {
    const [own, other]: Record<string, unknown>[] = [code, tests].map((text) =>
      JSON.parse(text.replace(/^\uFEFF/, "") || "{}"),
    );
    const differing = testFields.filter((field) => JSON.stringify(own?.[field]) !== JSON.stringify(other?.[field]));
    if (differing.length === 0) return code;
    return `${JSON.stringify({ ...own, ...Object.fromEntries(differing.map((field) => [field, other?.[field]])) }, null, 2)}\n`;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return code; // The test command will say what is wrong with it.
  }
}

/**
 * For a file that holds both source and tests or their settings: the source of the version `code`,
 * with the test parts of the version `tests`. For any other file, `code`.
 */
export function graft(path: string, { code, tests }: { code: string; tests: string }, examplesRun: boolean): string {
  if (/(^|\/)package\.json$/.test(path)) return graftManifest(code, tests);
  const donors = Map.groupBy(regionsOf(path, tests, examplesRun), ({ key }) => key);
  const ended = (text: string): string => (text.endsWith("\n") ? text : `${text}\n`);
  let result = "";
  let at = 0;
  for (const { key, start, end, example } of regionsOf(path, code, examplesRun)) {
    const own = code.slice(start, end);
    const donor = donors.get(key)?.shift();
    const text = donor ? tests.slice(donor.start, donor.end) : example ? own : "";
    result +=
      code.slice(at, start) +
      (text.trimEnd() === own.trimEnd() ? own : text && own.endsWith("\n") ? ended(text) : text);
    at = end;
  }
  result += code.slice(at);
  const lost = [...donors.values()].flat().filter(({ movable }) => movable);
  return lost.length === 0
    ? result
    : [result, ...lost.map(({ start, end }) => tests.slice(start, end))].map(ended).join("\n");
}
