import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { clip } from "@runassay/core";
import { type Alarm, type Entry, unfinished } from "./runners/runner.ts";
import { runners } from "./runners/runners.ts";
import { looksLikeTests } from "./trees/test-paths.ts";
import type { Tree } from "./trees/tree.ts";
import type { Ending, TrialResult } from "./workspace/workspace.ts";

export interface Test extends Omit<Entry, "status" | "suite"> {
  /** The same for the same test in every tree. */
  id: string;
  /** As people write it, and as mustPass takes it. */
  name: string;
  status: "passed" | "failed" | "skipped";
  /** It stands for a file, a package or a suite, so it is absent when its tests can speak for themselves. */
  whole?: boolean;
  /** It passed though it is marked as failing, which fails the command. */
  unexpected?: boolean;
  /** Another run of the same tree gave another outcome. */
  flaky?: boolean;
  /** Another run of the same tree had no test of this name, as when a title holds the time. */
  fleeting?: boolean;
}

/** What one run of the test command showed. */
export interface Outcome {
  ending: Ending;
  durationMs: number;
  runners: string[];
  tests: Map<string, Test>;
  alarms: Alarm[];
  /** The start and the end of its output. */
  output: string;
}

export const idOf = (file: string | undefined, path: string[]): string => JSON.stringify([file, ...path]);

export function tally(tests: Iterable<Test>): Record<Test["status"], number> {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { status, empty } of tests) if (!empty) counts[status]++;
  return counts;
}

export function describeEnding(ending: Ending): string {
  if (ending.by === "exit") return `exit ${ending.code}`;
  if (ending.by === "signal") return `signal ${ending.signal}`;
  return ending.by === "launch" ? ending.reason : `${ending.limit} limit of ${ending.allowed}`;
}

export const succeeded = ({ ending }: Outcome): boolean => ending.by === "exit" && ending.code === 0;

const errorLine = /^.*(\b\w*(error|exception)\b[:[ ]|not found|cannot find|panic(ked|:)|\.\w+:\d+:\d+: ).*/im;

/** The line of a failure's text that says most. */
export function gistOf(text = ""): string {
  const lines = text
    .split("\n")
    .map((line) => clip(line.trim().replace(/^E +/, ""), 300))
    .filter((line) => line && !/^(at |throw |\^|npm |make(\[\d+\])?: \*)/.test(line));
  const own =
    text
      .match(/^E +\w.*/gm)
      ?.at(-1)
      ?.replace(/^E +/, "") ?? lines.find((line) => /^[\w.]*(Error|Exception)\b.*:/.test(line));
  return clip(own ?? errorLine.exec(lines.join("\n"))?.[0] ?? lines[0] ?? "", 300);
}

/** A failure's gist in brackets, to follow a word. */
export function aside(text: string | undefined): string {
  const gist = gistOf(text).replace(/[.:]$/, "");
  return gist && ` (${gist})`;
}

export function readOutcome(
  { ending, durationMs, reports }: TrialResult,
  run: { tree: Tree; root: string; workdir: string; program: string; output: string; plantedName: string },
): Outcome {
  const clean = (text: string): string =>
    stripVTControlCharacters(text).replaceAll(`file://${run.root}/`, "").replaceAll(`${run.root}/`, "");
  const output = clean(run.output);
  const read = (name: string): string => Buffer.from(reports.get(name) ?? []).toString();
  const names = [...reports.keys()].toSorted((a, b) => Number.parseInt(a) - Number.parseInt(b));
  const place = (file: string | undefined): string | undefined => {
    if (!file) return undefined;
    if (posix.isAbsolute(file)) return posix.relative(run.root, file) || ".";
    return [posix.join(run.workdir, file), file].find((path) => run.tree.has(path)) ?? file;
  };

  const outcome: Outcome = {
    ending,
    durationMs: Math.round(durationMs),
    runners: [],
    tests: new Map(),
    alarms: [],
    output,
  };
  if (
    reports.has("no-program") &&
    names.every((name) => !name.endsWith(".report")) &&
    output.trim() === `${run.program}: command not found`
  ) {
    outcome.ending = { by: "launch", reason: output.trim() };
  }
  for (const path of read("written").split("\n").map(place)) {
    const ofTests = path && run.tree.has(path) && (looksLikeTests(path) || /expected|golden/i.test(path));
    if (ofTests) outcome.alarms.push({ check: `the run rewrote ${path}` });
  }
  const repeats = new Map<string, number>();
  for (const runner of runners) {
    const own = names.filter((name) => name.endsWith(`.${runner.name}.report`));
    if (own.length === 0) continue;
    outcome.runners.push(runner.name);
    const { entries, alarms = [] } = runner.read({
      reports: own.map((name) => [name, read(name)]),
      read,
      output,
      plantedName: run.plantedName,
    });
    outcome.alarms.push(
      ...alarms.slice(0, 1000).map(({ check, file }) => ({ check: clip(check, 200), file: place(file) })),
    );
    for (const { suite, status, message, inline, empty, unbuilt, ...entry } of entries) {
      const [file, path] = [place(entry.file), entry.path.map(clean)];
      const whole = suite === true || path.length === 0;
      const key = idOf(file, path);
      const repeat = (repeats.get(key) ?? 0) + 1;
      // Tests may share a name, and are then told apart by their order. A file is one file: its failure stands.
      if (whole && repeat > 1 && (status !== "failed" || outcome.tests.get(key)?.status === "failed")) continue;
      repeats.set(key, repeat);
      const id = whole || repeat === 1 ? key : `${key}${repeat}`;
      const name = clip(
        (runner.name === "pytest" && file ? [file, ...path] : path).join(runner.separator) ||
          (file ?? `the ${runner.name} run`),
        1024,
      );
      const text = whole && message?.trim() === unfinished ? `${unfinished}\n${output.slice(-2000)}` : message;
      outcome.tests.set(id, {
        id,
        name,
        file,
        path,
        status: status === "unexpected" ? "passed" : status,
        ...(status === "failed" && text && { message: clean(text).slice(0, 2100) }),
        ...(whole && { whole }),
        ...(inline && { inline }),
        ...(empty && { empty }),
        ...(unbuilt && { unbuilt }),
        ...(status === "unexpected" && { unexpected: true }),
      });
    }
  }
  return outcome;
}

/** Two runs of one tree as one: a test on which they differ is flaky. */
export function merge(first: Outcome, second: Outcome): Outcome {
  const tests = new Map<string, Test>();
  for (const test of [...first.tests.values(), ...second.tests.values()]) {
    const flaky = first.tests.get(test.id)?.status !== second.tests.get(test.id)?.status;
    const fleeting = !first.tests.has(test.id) || !second.tests.has(test.id);
    if (!tests.has(test.id) || test.status === "failed")
      tests.set(test.id, flaky ? { ...test, flaky, fleeting } : test);
  }
  return { ...first, tests, alarms: [...first.alarms, ...second.alarms] };
}
