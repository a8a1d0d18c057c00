import { posix } from "node:path";
import { rustTestItems } from "../trees/regions.ts";
import { type Entry, type Runner, unfinished, wholeLines } from "./runner.ts";

const statuses = new Map(Object.entries({ ok: "passed", failed: "failed", ignored: "skipped" } as const));

/** libtest's log: an outcome, perhaps a reason, and the test's name. A reason may run over several lines. */
function outcomes(log: string): [line: string, status: Entry["status"]][] {
  return wholeLines(log)
    .split(/\n(?=(?:ok|failed|ignored)[ :])/)
    .flatMap((line) => {
      const status = statuses.get(/^\w+/.exec(line)?.[0] ?? "");
      return status ? [[line.trimEnd(), status]] : [];
    });
}

function readCrate(listing: string, log: string): Entry[] {
  const file = /^crate (.*)/.exec(listing)?.[1];
  const results = new Map(outcomes(log).map(([line, status]) => [line.slice(line.lastIndexOf(" ") + 1), status]));
  return Array.from(listing.matchAll(/^(\S+): test$/gm), ([, name = ""]): Entry => {
    const status = results.get(name);
    return status
      ? { file, path: name.split("::"), status }
      : { file, path: name.split("::"), status: "failed", message: unfinished };
  });
}

/** A documentation test is named by its line, which any edit moves, so it goes by its item and its order. */
function readExamples(report: string): Entry[] {
  const examples = outcomes(report).flatMap(([line, status]) => {
    const [, file, item, at] = /(?<!\S)(\S+) - (?:(.{0,1000}) )?\(line (\d+)\)/.exec(line) ?? [];
    return file ? [{ file, path: [`${item ?? "crate"} (doc)`], status, inline: true, at: Number(at) }] : [];
  });
  return examples.toSorted((a, b) => a.at - b.at).map(({ at: _, ...entry }) => entry);
}

/** Where the compiler's errors are, and the usual roots of the test targets that it gave up on. */
function filesAtFault(output: string): string[] {
  const places = Array.from(output.matchAll(/^error.*\n *--> (.+\.rs):\d/gm), ([, file = ""]) => file);
  const targets = output.matchAll(/^error: could not compile \S+ \(test "(.+?)"\)/gm);
  return [...new Set([...places, ...targets.flatMap(([, name]) => [`tests/${name}.rs`, `tests/${name}/main.rs`])])];
}

const plantedTests = (name: string, indent: string): string =>
  Object.entries({ a: "assert!(1 + 1 == 3)", b: "assert_eq!(1 + 1, 3)", c: "assert_ne!(1 + 1, 2)" })
    .map(([suffix, call]) => [
      "",
      "#[test]",
      "#[should_panic]",
      "#[allow(clippy::all, clippy::pedantic)]",
      `fn ${name.toLowerCase()}_${suffix}() {`,
      `    ${call};`,
      "}",
    ])
    .flatMap((lines) => lines.map((line) => `${line && indent}${line}\n`))
    .join("");

/** Tests are planted in this many files at most, the patched ones first. */
const plantedFiles = 40;

export const cargo: Runner = {
  name: "cargo",
  programs: ["cargo"],
  separator: "::",

  read(heard) {
    const { reports, output, plantedName } = heard;
    const all = reports.flatMap(([name, text]) =>
      text.startsWith("crate ")
        ? readCrate(text, heard.read(name.replace(".cargo.report", ".cargo-log")))
        : readExamples(text),
    );
    const isPlanted = ({ path }: Entry): boolean => path.at(-1)?.startsWith(plantedName.toLowerCase()) ?? false;
    const said = new Map(
      Array.from(output.matchAll(/^---- (\S+) stdout ----\n{1,3}((?:.*\n){1,4})/gm), ([, name, text]) => [name, text]),
    );
    const entries = all
      .filter((entry) => !isPlanted(entry))
      .map((entry) => (entry.status === "failed" ? { message: said.get(entry.path.join("::")), ...entry } : entry));
    if (/^error: could not compile /m.test(output)) {
      const message = /^error.*(\n.*){0,5}/m.exec(output)?.[0];
      entries.push({ path: [], status: "failed", message, unbuilt: filesAtFault(output) });
    }
    const disarmed = all.some((entry) => isPlanted(entry) && entry.status === "failed" && entry.message !== unfinished);
    return { entries, alarms: disarmed ? [{ check: "an assertion macro lets a wrong value pass" }] : [] };
  },

  // Each must panic, and stands beside real tests, where the same macros are in scope.
  async plant(tree, plantedName) {
    const paths = new Set(
      [...tree.changes.keys(), ...tree.paths()].filter((path) => path.endsWith(".rs") && tree.has(path)),
    );
    const planted: [string, string][] = [];
    for (const path of paths.values().take(plantedFiles)) {
      const text = await tree.text(path);
      // Such files are the input of other tests, or have a `test` attribute of their own.
      if (/(^|\/)tests\/.*\/|(^|\/)(testdata|fixtures|vendor)\//.test(path) || /\buse [\w:]+::test;/.test(text))
        continue;
      const items = rustTestItems(text).filter(
        ({ movable, start, end }) => movable && text.slice(start, end).includes("#[test]"),
      );
      const module = items.find(({ key }) => key.startsWith("mod "));
      if (module)
        planted.push([
          path,
          text.slice(0, module.end - 1) + plantedTests(plantedName, "    ") + text.slice(module.end - 1),
        ]);
      else if (items.length > 0 && posix.basename(posix.dirname(path)) === "tests")
        planted.push([path, text + plantedTests(plantedName, "")]);
    }
    return planted;
  },
};
