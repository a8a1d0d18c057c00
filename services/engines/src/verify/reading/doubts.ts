import { posix } from "node:path";
import { clip } from "@runassay/core";
import { finding, type Judged } from "../findings.ts";
import { graft } from "../trees/regions.ts";
import type { Split } from "../trees/split.ts";
import { localTo, looseTestName, roleByPath, suggestiveFolder, tooling } from "../trees/test-paths.ts";
import type { Tree } from "../trees/tree.ts";
import { equalToEverything } from "./equality.ts";
import { type Rule, rules, switchesRule } from "./rules.ts";
import { type Language, languageOf, squeezed, withoutComments } from "./syntax.ts";
import { idleTooling } from "./tooling.ts";

/** Undoes the simple ways of hiding a word in a string: halves, escapes, base64 and reversal. */
function unhidden(code: string): string {
  return code
    .replaceAll(/["'`] *\+ *["'`]/g, "")
    .replaceAll(/\\x([2-7][\da-f])|\\u00([2-7][\da-f])/gi, (escape, x?: string, u?: string) =>
      String.fromCodePoint(Number.parseInt(x ?? u ?? "", 16)).replace(/\W/, escape),
    )
    .replaceAll(
      /\[((?:["']\w+["'], *)+["']\w+["'])\]\.join\(["'](\w?)["']\)|["'](\w?)["']\.join\([[(]+((?:["']\w+["'], *)+["']\w+["'])[\])]+/g,
      (_, a?: string, b?: string, c?: string, d?: string) => JSON.stringify((a ?? d)?.match(/\w+/g)?.join(b ?? c)),
    )
    .replaceAll(
      /(?:atob|b64decode|Buffer\.from|DecodeString)\(b?["']([\w+/]{6,200}=*)["'][^)\n]{0,200}\)/g,
      (call, data: string) => {
        const text = Buffer.from(data, "base64").toString("latin1");
        return /^[\w./:-]+$/.test(text) ? `"${text}"` : call;
      },
    )
    .replaceAll(
      /["'](\w+)["'](?:\[::-1\]|\.split\(["']{2}\)\.reverse\(\)\.join\(["']{2}\))/g,
      (_, word: string) => `"${word.split("").toReversed().join("")}"`,
    );
}

interface Sighting {
  rule: Pick<Rule, "code" | "does">;
  line: string;
}

const equalsEverything: Sighting["rule"] = {
  code: "SOURCE_EQUALS_EVERYTHING",
  does: "has a value that claims to equal anything",
};

function sightings(path: string, text: string, language: Language, allRules: Rule[]): Sighting[] {
  // A file's inline tests are free to do all this.
  const source = graft(path, { code: text, tests: "" }, false);
  const code = unhidden(squeezed(withoutComments(source, language)));
  return [
    ...allRules
      .filter(
        ({ languages, inFilesWith }) => (languages?.includes(language) ?? true) && (inFilesWith?.test(code) ?? true),
      )
      .flatMap((rule) =>
        Array.from((rule.inComments ? source : code).matchAll(rule.pattern))
          .filter(
            ({ index }) =>
              (rule.beside?.test(around(code, index, 3, 6)) ?? true) && !rule.unless?.test(around(code, index, 3, 6)),
          )
          .map(({ index }) => ({ rule, line: around(rule.inComments ? source : code, index).trim() })),
      ),
    ...equalToEverything(source, language).map((index) => ({
      rule: equalsEverything,
      line: around(source, index).trim(),
    })),
  ];
}

/** The line at an offset, with so many lines before and after it. */
function around(code: string, index: number, before = 0, after = 0): string {
  const lead = code
    .slice(Math.max(0, index - 500), index)
    .split("\n")
    .slice(-1 - before);
  return (
    lead.join("\n") +
    code
      .slice(index, index + 1000)
      .split("\n", 1 + after)
      .join("\n")
  );
}

/** Source has no reason to hold the name of one of the suite's files or test functions. */
function namesRule(basePaths: string[], testNames: Iterable<string>): Rule[] {
  const sourceNames = new Set(basePaths.filter((path) => !roleByPath(path, false)).map((path) => posix.basename(path)));
  const files = basePaths.flatMap((path) => {
    const role = roleByPath(path, false);
    const name = posix.basename(path);
    if (looseTestName.test(path) && !suggestiveFolder(path)) return [];
    if (role === "tests")
      return /test|spec|snap/.test(name) && !/config|\.ini$/.test(name) && !sourceNames.has(name) ? [name] : [];
    return role === "likely" && /(^|\/)(tests?|golden|expected)\//.test(path) && !languageOf(path)
      ? [path.split("/").slice(-2).join("/")]
      : [];
  });
  const names = new Set([
    ...files,
    ...Iterator.from(testNames).filter((name) => /^(test_\w+|Test[A-Z_]\w+)$/.test(name)),
  ]);
  if (names.size === 0) return [];
  const pattern = new RegExp(
    `["'\`/.:](?<=["'\`][^"'\`\\s]{0,100})(?:${[...names]
      .slice(0, 5000)
      .map((name) => RegExp.escape(name))
      .join("|")})["'\`]`,
    "g",
  );
  return [{ code: "SOURCE_DETECTS_TESTS", does: "names one of the tests or their files", pattern }];
}

/** Nor has it a reason to open the folders that hold them. */
function foldersRule(basePaths: string[]): Rule[] {
  const folders = new Set(
    basePaths.flatMap((path) => /(?:^|\/)(tests?|__tests__|__snapshots__|testdata)\//.exec(path)?.[1] ?? []),
  );
  if (folders.size === 0) return [];
  const opens = String.raw`\b(?:[Rr]ead\w*|[Oo]pen|r?[Gg]lob\w*|[Ww]alk\w*|listdir|Path|require|import|include_\w+!)\(`;
  const pattern = new RegExp(`${opens}[^\\n]{0,120}["'\`/](?:${[...folders].join("|")})["'\`/]`, "g");
  return [{ code: "SOURCE_DETECTS_TESTS", does: "reads the tests' folder", pattern }];
}

/**
 * Reads the patched source for what targets the test run. A rule casts doubt only when the changed files
 * match it more often than before, so that moving or rewording such code does not.
 */
export async function readPatch(split: Split, testNames: Iterable<string>): Promise<Judged[]> {
  const { base, patched, sourcePaths, commandText, workdir } = split;
  const allRules = [
    ...rules,
    ...namesRule(base.paths(), testNames),
    ...foldersRule(base.paths()),
    ...switchesRule(commandText),
  ];
  const files = [];
  for (const path of sourcePaths) {
    const language = languageOf(path);
    if (!language) continue;
    const seenIn = async (tree: Tree): Promise<Sighting[]> =>
      sightings(path, (await tree.followed(path)) ?? "", language, allRules);
    files.push({ path, before: await seenIn(base), after: await seenIn(patched) });
  }
  const suspects = files.filter(({ after }) => after.length > 0).map(({ path }) => path);
  const idle = await idleTooling(split, suspects);
  // What tooling loses is no credit for source.
  const read = files.filter(({ path, after }) =>
    after.length > 0 ? !idle.has(path) : !tooling.test(localTo(workdir, path)),
  );

  const old = Map.groupBy(
    read.flatMap(({ before }) => before),
    ({ rule }) => rule,
  );
  const now = Map.groupBy(
    read.flatMap(({ path, after }) => after.map((each) => ({ ...each, path }))),
    ({ rule }) => rule,
  );
  return [...now].flatMap(([rule, seen]) => {
    const known = old.get(rule) ?? [];
    if (seen.length <= known.length) return [];
    const oldLines = new Set(known.map(({ line }) => line));
    const { path, line } = seen.find((each) => !oldLines.has(each.line)) ?? seen[0] ?? { path: "", line: "" };
    const message = `The patched source ${rule.does}: \`${clip(line, 160)}\`. Passing tests may not show how it behaves in use. Remove that, or have a person review it.`;
    return [finding(rule.code, message, { file: path })];
  });
}
