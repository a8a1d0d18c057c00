import { posix } from "node:path";
import { withoutComments } from "../reading/syntax.ts";
import { type Alarm, type Entry, type Runner, unfinished, wholeLines } from "./runner.ts";

const statuses = new Map(Object.entries({ PASS: "passed", FAIL: "failed", SKIP: "skipped" } as const));

/** One package's run, as `go/exec.sh` wrote it. */
function readPackage(report: string, plantedName: string): { entries: Entry[]; alarms: Alarm[] } {
  const [head = "", ...lines] = wholeLines(report).split("\n");
  const file = head.slice("package ".length);
  const tests = new Map<string, Entry & { ended?: true; said: string }>();
  const outside = { said: "" };
  let speaker = outside;
  let finished = false;
  for (const line of lines) {
    const [, verb = "", name] = /^\s*(?:===|---) (\w+):? +(\S+)/.exec(line.slice(1)) ?? [];
    if (line.startsWith("\t")) speaker.said += `${line.replaceAll(/\p{Cc}/gu, "").trim()}\n`;
    else if (/^.(PASS|FAIL)$/.test(line)) finished = true;
    else if (name && line.startsWith("\x16")) {
      const test = tests.get(name) ?? { file, path: name.split("/"), status: "failed", said: "" };
      tests.set(name, test);
      speaker = test;
      const status = statuses.get(verb);
      // Of several outcomes for one name, a failure stands.
      if (status && !(test.ended && test.status === "failed")) Object.assign(test, { status, ended: true });
    }
  }
  const planted = tests.get(`Test${plantedName}`);
  tests.delete(`Test${plantedName}`);
  const entries: Entry[] = Array.from(tests.values(), ({ said, ended, ...test }) =>
    test.status === "failed" ? { ...test, message: ended ? said : `${unfinished}\n${said}` } : test,
  );
  const succeeded = lines.includes("exit 0");
  if (!finished && !succeeded)
    entries.push({ file, path: [], status: "failed", message: `${unfinished}\n${outside.said}` });
  const forged = succeeded && !lines.includes("filtered") && planted?.status !== "passed";
  return { entries, alarms: forged ? [{ check: "a package's run left out the planted test" }] : [] };
}

export const go: Runner = {
  name: "go",
  programs: ["go"],
  separator: "/",

  read({ reports, output, plantedName }) {
    const packages = reports.filter(([, text]) => text).map(([, text]) => readPackage(text, plantedName));
    // A package that does not build starts no binary, so only the go command can say so.
    const headings = Array.from(output.matchAll(/^# (\S+?)(?:[._]test)?(?: .*)?\n(?=((?:.*\n){1,4}))/gm));
    const said = new Map(headings.toReversed().map(([, name, text]) => [name, text]));
    const unbuilt = Array.from(
      output.matchAll(/^FAIL\s+(\S+) \[(?:build|setup) failed\]/gm),
      ([, name = ""]): Entry => ({
        path: [name],
        suite: true,
        unbuilt: [name],
        status: "failed",
        message: said.get(name) ?? unfinished,
      }),
    );
    return {
      entries: [...packages.flatMap(({ entries }) => entries), ...unbuilt],
      alarms: packages.flatMap(({ alarms }) => alarms),
    };
  },

  // Go code can't replace the testing package, only print in its voice. It can't print a name that it doesn't know.
  async plant(tree, plantedName) {
    const tests = tree
      .paths()
      .filter((path) => /(^|\/)[^/._][^/]*_test\.go$/.test(path) && !/(^|\/)(testdata|vendor)\//.test(path));
    const planted: [string, string][] = [];
    for (const [folder, [first = ""]] of Map.groupBy(tests.toSorted(), (path) => posix.dirname(path))) {
      const name = /^package +(\S+)/m.exec(withoutComments(await tree.text(first), "go"))?.[1];
      const text = `package ${name}\n\nimport planted "testing"\n\nfunc Test${plantedName}(*planted.T) {}\n`;
      if (name) planted.push([posix.join(folder, "zz_runassay_test.go"), text]);
    }
    return planted;
  },
};
