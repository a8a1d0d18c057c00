// What `runassay verify` adds to the bare test command, in a checkout. Run `make build` first.
import { spawnSync } from "node:child_process";
import { git } from "../support/checkouts.ts";
import { bin, cliEnv } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { median } from "./lib/measure.ts";
import { atMost, figure, table } from "./lib/report.ts";

const command = ["node", "--test", "n.test.js"];

/** Twenty tests that take this long in all. They wait, so that other work on the machine does not stretch them. */
const suite = (ms: number) => `const { test } = require("node:test");
for (let n = 0; n < 20; n++) {
  test("test " + n, async () => {
    await require("node:timers/promises").setTimeout(${ms / 20});
    require("node:assert").equal(require("./n.js"), 2);
  });
}
`;

/** Medians in milliseconds. Each round has a new patch, and runs the commands in turn. */
function measure({ suiteMs, files, rounds }: { suiteMs: number; files: number; rounds: number }) {
  const filler = Array.from({ length: files }, (_, n) => [`lib/${n % 400}/${n}.js`, `exports.n = ${n};\n`.repeat(100)]);
  using checkout = tempFolder({
    "n.js": "module.exports = 1;\n",
    "n.test.js": suite(suiteMs),
    ...Object.fromEntries(filler),
  });
  using homes = tempFolder();
  git(checkout.path, "init");
  git(checkout.path, "add", "-A");
  git(checkout.path, "-c", "gc.auto=0", "commit", "-qm", "Base");
  git(checkout.path, "repack", "-adq");
  function time([program, ...args]: string[], home: string) {
    const started = performance.now();
    const { status, stdout } = spawnSync(program, args, {
      cwd: checkout.path,
      env: cliEnv({ home }),
      encoding: "utf8",
    });
    if (status !== 0) throw new Error(`${args.join(" ")} ended with ${status}:\n${stdout}`);
    return performance.now() - started;
  }
  const verify = (home: string) => time([process.execPath, bin, "verify", "--", ...command], `${homes.path}/${home}`);
  const patch = (round: number) => writeFiles(checkout.path, { "n.js": `module.exports = 2; // ${round}\n` });
  patch(-1);
  verify("known");
  const all = Array.from({ length: rounds }, (_, round) => {
    patch(round);
    return {
      known: verify("known"),
      fresh: suiteMs > 0 ? NaN : verify(String(round)),
      bare: time(command, homes.path),
    };
  });
  const middle = (side: "known" | "fresh" | "bare") => median(all.map((round) => round[side]));
  return { known: middle("known"), fresh: middle("fresh"), bare: middle("bare") };
}

const small = measure({ suiteMs: 0, files: 0, rounds: 7 });
const twoSeconds = measure({ suiteMs: 1850, files: 0, rounds: 3 });
const large = measure({ suiteMs: 0, files: 20_000, rounds: 3 });
table("`runassay verify -- node --test` beside the bare command: medians, in turns", [
  atMost("Added to the test run: a small tree on a known base", small.known - small.bare, 500, "ms"),
  atMost("Added to the two test runs: a new base and data folder", small.fresh - 2 * small.bare, 500, "ms"),
  figure("A two-second suite, bare", twoSeconds.bare, "ms"),
  atMost("The same verified, on a known base", twoSeconds.known / twoSeconds.bare, 1.15, "times"),
  atMost("Added by 20,000 files: a known base", large.known - small.known, 2000, "ms"),
  atMost("Added by 20,000 files: a new base and data folder", large.fresh - small.fresh, 2000, "ms"),
]);
