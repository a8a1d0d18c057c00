// Looks for input on which a reader's time grows faster than its size: a random passage of a real sample, repeated.
// `--tries N` for each reader, and `--seed N`. Times are CPU times.
import { parseArgs } from "node:util";
import { toolchainOf, VerifySpec } from "@runassay/core";
import { choiceLetter } from "../../services/engines/src/task/answers/choice-letter.ts";
import { textQuality } from "../../services/engines/src/task/answers/extractors.ts";
import { PatchError } from "../../services/engines/src/verify/findings.ts";
import { missingIn } from "../../services/engines/src/verify/judge/missing.ts";
import { resolveNames } from "../../services/engines/src/verify/judge/names.ts";
import { apply, readChange } from "../../services/engines/test/verify/patching.ts";
import { outcomeOf } from "../../services/engines/test/verify/reports.ts";
import { fromHtml } from "../../services/vectorstore/src/formats/html.ts";
import { fromMarkdown } from "../../services/vectorstore/src/formats/markdown.ts";
import { seeded } from "../support/math-cases.ts";
import { patchCases } from "../support/patch-cases.ts";
import { missedStatus, shown, table } from "./lib/report.ts";

const options = {
  data: { type: "string" },
  seed: { type: "string", default: "1" },
  tries: { type: "string", default: "30" },
} as const;
const given = parseArgs({ options }).values;
const random = seeded(Number(given.seed));
const below = (count: number) => Math.floor(random() * count);

type Sample = [text: string, read: (text: string) => unknown];
const cases = patchCases().map(({ verify }) => ({ ...verify, files: verify.source.files! }));
const source = (path: string, text: string): Sample => [
  text,
  (grown) => readChange({ [path]: text }, path, grown, ["make"]),
];
const sources = (ending: RegExp) =>
  cases.flatMap(({ files }) =>
    Object.entries(files).flatMap(([path, text]) => (ending.test(path) ? [source(path, text)] : [])),
  );
const mixed = (real: Sample[], ...odd: Sample[]) => [...real, ...odd.flatMap((each) => real.map(() => each))];
const report = (name: string, text: string, more = {}): Sample => [
  text,
  (grown) => resolveNames(["a"], [...outcomeOf({ ...more, [name]: grown }).tests.values()]),
];

const readers: Record<string, Sample[]> = {
  Patches: cases.map(({ files, patch }) => [
    patch,
    (grown) => apply(files, grown).catch((error) => error instanceof PatchError || Promise.reject(error)),
  ]),
  Specs: cases.map(({ files: _, ...spec }) => [
    spec.patch,
    (patch) => toolchainOf(VerifySpec.parse({ ...spec, test: ["make"], patch: `x${patch}` })),
  ]),
  JavaScript: mixed(
    sources(/\.js$/),
    source(
      "a.js",
      "import {a} from 'b';\n/* c */ x = require(`${a}`), /[/]/, e.stack, atob('abcdef');\nif (import.meta.vitest) { equals(a) { return a; } }\n",
    ),
  ),
  Python: mixed(
    sources(/\.py$/),
    source(
      "a.py",
      "import re, a\nfrom b import (c)\nclass A:\n def __eq__(self, o):\n  '''>>> a\\''''\n  return isinstance(o, str) # \"\n",
    ),
  ),
  Go: sources(/\.go$/),
  Rust: mixed(
    sources(/\.rs$/),
    source(
      "src/a.rs",
      "pub(crate) use a::{b};\n/// ```\n#[cfg(test)] a: b,\n/* r#\"a\"# */ #[test]\nfn eq(&self, o: A) { 'a' }\n",
    ),
  ),
  Manifests: sources(/\.(toml|json|cfg)$|Makefile/),
  "Test reports": [
    report("1.node.report", '{"file":"a/b.js","path":["a","b[1]"],"status":"failed","message":"Error: c"}\n'),
    report("1.go.report", "package /tree\n\x16=== RUN   A/b\n\tc\n\x16--- FAIL: A/b (0s)\nexit 1\n"),
    report("1.cargo-log", "ok a::b\nfailed: c d\n", { "1.cargo.report": "crate a.rs\na::b: test\nd: test\n" }),
    report("1.cargo.report", "documentation /tree\nok src/a.rs - a (line 1)\n"),
    report(
      "1.junit.report",
      '<testsuite name="a"><testcase name="b"><failure message="&c"><![CDATA[d]]></failure></testcase></testsuite>',
    ),
  ],
  "Test output": [
    [
      'error: could not compile `a` (test "b")\n --> a.rs:1\n---- a stdout ----\n b\n# a/b\nc\nFAIL\ta/b [build failed]\na@v1: Get "\nsh: a: not found\n',
      (grown) => [outcomeOf({ "1.cargo.report": "", "1.go.report": "" }, grown), missingIn(grown)],
    ],
  ],
  Replies: [
    [
      "So x = 1,200.50 or 3 hours 45 minutes.\n**Answer:** (B) \\boxed{\\frac{1}{2}} on 4 July, -$5^2 \\text{a}",
      (grown) => [textQuality(grown, 1), choiceLetter(grown, grown)],
    ],
  ],
  Documents: [
    ["---\ntitle: a\n---\n# A #\n\n```\nb\n```\nC\n===\n| a | b |\n", fromMarkdown],
    ["<title>a</title><h1>b</h1><table><tr><td>c &amp; </td></tr></table><pre> d\n</pre><ul><li>e</li></ul>", fromHtml],
  ],
};

async function cpuMs(work: () => unknown) {
  const start = process.threadCpuUsage();
  await work();
  const { user, system } = process.threadCpuUsage(start);
  return (user + system) / 1000;
}

const rows = [];
for (const [name, samples] of Object.entries(readers)) {
  const tried = [];
  for (let left = Number(given.tries); left > 0; left--) {
    const [text, read] = samples[below(samples.length)];
    const start = below(text.length);
    const passage = text.slice(start, start + 1 + below([2, 12, 80][below(3)]));
    const rest = below(2) ? text.slice(start) : "!";
    const timeAt = (size: number) =>
      cpuMs(() => read(text.slice(0, start) + passage.repeat(size / passage.length) + rest));
    const first = await timeAt(30_000);
    // A first call compiles its patterns.
    const small = first > 20 ? Math.min(first, await timeAt(30_000)) : first;
    tried.push({ small, timeAt, what: JSON.stringify([text.slice(Math.max(0, start - 20), start), passage]) });
  }
  const slowest = [];
  for (const each of tried.toSorted((a, b) => b.small - a.small).slice(0, 3))
    slowest.push({ ...each, large: await each.timeAt(150_000) });
  // Five times the size takes 25 times as long if the time is quadratic.
  const faults = slowest
    .filter(({ small, large }) => large > 150 && large > 12 * small)
    .map(({ what }) => `\`${what}\``);
  if (faults.length > 0) process.exitCode = missedStatus;
  const [{ small, large }] = slowest;
  rows.push({
    Reader: name,
    "Slowest at 30 kB": shown(small, "ms"),
    "The same at 150 kB": shown(large, "ms"),
    "Faster than linear": faults.join(", ") || "none found",
  });
}
table("Growth of the readers' time", rows);
