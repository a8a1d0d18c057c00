// What `runassay verify` adds to the bare test command, in a checkout. Run `make build` first.
import { spawnSync } from "node:child_process";
import { loadavg } from "node:os";
import { git } from "../support/checkouts.ts";
import { bin, cliEnv } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

const rounds = 7;
const command = ["node", "--test", "n.test.js"];
const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Twenty tests that take this long in all. They wait, so that other work on the machine does not stretch them. */
const suite = (ms: number) => `const { test } = require("node:test");
for (let n = 0; n < 20; n++) {
  test("test " + n, async () => {
    await require("node:timers/promises").setTimeout(${ms / 20});
    require("node:assert").equal(require("./n.js"), 2);
  });
}
`;

/** Medians in milliseconds. Each round has a new patch, and runs both commands in turn. */
function measure({ suiteMs, files, knownBase }: { suiteMs: number; files: number; knownBase: boolean }) {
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
  const pairs = Array.from({ length: rounds + 1 }, (_, round) => {
    writeFiles(checkout.path, { "n.js": `module.exports = 2; // ${round}\n` });
    const home = `${homes.path}/${knownBase ? "shared" : round}`;
    return { verify: time([process.execPath, bin, "verify", "--", ...command], home), bare: time(command, home) };
  }).slice(1);
  return { verify: median(pairs.map(({ verify }) => verify)), bare: median(pairs.map(({ bare }) => bare)) };
}

const twoSeconds = measure({ suiteMs: 1850, files: 0, knownBase: true });
const ratio = (twoSeconds.verify / twoSeconds.bare).toFixed(3);
console.log(
  `Source-only patch, known base: ${twoSeconds.verify.toFixed(0)} ms, bare ${twoSeconds.bare.toFixed(0)} ms: ${ratio} times (target 1.15)`,
);
for (const knownBase of [true, false]) {
  const [small, large] = [0, 20_000].map((files) => measure({ suiteMs: 0, files, knownBase }));
  const base = knownBase ? "known base" : "new base and data folder";
  const beyondTests = small.verify - (knownBase ? 1 : 2) * small.bare;
  console.log(`Small tree, ${base}: adds ${beyondTests.toFixed(0)} ms to its test runs`);
  console.log(`20,000 files, ${base}: add ${(large.verify - small.verify).toFixed(0)} ms more (target 2000)`);
}
console.log(`Medians of ${rounds}; load average ${loadavg()[0].toFixed(1)}`);
