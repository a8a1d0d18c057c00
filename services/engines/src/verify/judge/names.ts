import { posix } from "node:path";
import { idOf, type Test } from "../outcome.ts";
import { wholeWord } from "../reading/syntax.ts";

/** A name without what runners join its parts with, so that "a > b", "a::b", "a.b", "a/b" and "a b" are one. */
const plain = (name: string): string =>
  name
    .replaceAll(/\.py\b/g, "")
    .replaceAll(/[\s>›:./_#]+/g, " ")
    .trim();

/** A name may hold this many folders and suites. Each run of them is an alias, so more would take their cube. */
const namedParts = 24;

/** The names that a test answers to, from the most exact to those of the groups that it is in. */
function* namesOf({ name, file, path }: Test): Generator<[rank: number, name: string]> {
  yield [0, name];
  yield [1, path.at(-1) ?? name];
  const parts = [...(file && file !== "." ? file.split("/") : []), ...path].slice(-namedParts);
  const title = parts.at(-1) ?? "";
  const bare = [...parts.slice(0, -1), title.endsWith("]") ? title.replace(/\[.*/s, "") : title];
  for (let start = 0; start < parts.length; start++) {
    yield [2, plain(parts.slice(start).join(" "))];
    for (let end = start + 1; end <= parts.length; end++) yield [3, plain(bare.slice(start, end).join(" "))];
  }
}

/** The tests that each name means: all that answer to it most exactly. A name that means none is left out. */
export function resolveNames(names: readonly string[], tests: readonly Test[]): Map<string, Set<string>> {
  if (names.length === 0) return new Map();
  // unittest prints "test_a (module.Case.test_a)".
  const loose = Map.groupBy(names, (name) => plain(name.replace(/^(\w+) \(([\w.]+?)(?:\.\1)?\)$/, "$2.$1")));
  const exact = new Set(names);
  const best = new Map<string, { rank: number; ids: Set<string> }>();
  for (const test of tests) {
    for (const [rank, alias] of namesOf(test)) {
      for (const name of rank > 1 ? (loose.get(alias) ?? []) : exact.has(alias) ? [alias] : []) {
        const found = best.get(name);
        // A bare title means every test of that title, in whatever suite.
        const level = Math.max(rank, 1);
        if (!found || level < found.rank) best.set(name, { rank: level, ids: new Set([test.id]) });
        else if (level === found.rank) found.ids.add(test.id);
      }
    }
  }
  // A test's subtests go with it.
  const owners = Map.groupBy(
    best.values().flatMap(({ ids }) => Array.from(ids, (id) => ({ id, ids }))),
    ({ id }) => id,
  );
  for (const { id, file, path } of tests) {
    for (let depth = 1; depth < Math.min(path.length, namedParts); depth++) {
      for (const { ids } of owners.get(idOf(file, path.slice(0, depth))) ?? []) ids.add(id);
    }
  }
  return new Map(Array.from(best, ([name, { ids }]) => [name, ids]));
}

/** Whether a test is written in one of these files. Go, Rust and JUnit reports don't say, so their text does. */
export function writtenIn(files: ReadonlyMap<string, string>, { file, path, whole }: Test): string | undefined {
  if (file && files.has(file) && !file.endsWith(".rs")) return file;
  for (const [candidate, text] of files) {
    if (candidate.endsWith(".go")) {
      if (file === posix.dirname(candidate) && text.includes(`func ${path[0]}(`)) return candidate;
    } else if (candidate.endsWith(".rs")) {
      const inCrate =
        file === candidate ||
        (!!file?.endsWith(".rs") && candidate.startsWith(`${posix.dirname(file)}/`) && path.length > 1);
      if (inCrate && (text.includes(`fn ${path.at(-1)}(`) || (file === candidate && path.length === 1)))
        return candidate;
    } else if (!file && !whole && wholeWord(path.at(-1) ?? "").test(text)) return candidate;
  }
  return undefined;
}
