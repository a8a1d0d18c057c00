// The engine's peak memory on a suite of 10,000 tests that print 100 MB. Each runner gets a process of its own.
import { execFileSync } from "node:child_process";
import { diffOf } from "../support/diff.ts";
import { openVerifier } from "../support/verifier.ts";
import { atMost, table } from "./lib/report.ts";

const suites = {
  "node --test": {
    test: ["node", "--test"],
    source: "n.js",
    files: {
      "n.js": "module.exports = 1;\n",
      "n.test.js": `for (let n = 0; n < 10000; n++) {
  require("node:test")("test " + n, () => {
    console.log("x".repeat(10000));
    require("node:assert").equal(require("./n.js"), 2);
  });
}\n`,
    },
  },
  pytest: {
    test: ["python3", "-m", "pytest", "-qs", "--tb=no"],
    source: "n.py",
    files: {
      "n.py": "N = 1\n",
      "test_n.py": `import pytest\nfrom n import N\n\n\n@pytest.mark.parametrize("n", range(10000))\ndef test_n(n):\n    print("x" * 10000)\n    assert n % 100 or N == 2\n`,
    },
  },
};

const chosen = process.env.SUITE;
if (chosen) {
  const { test, source, files } = suites[chosen];
  const { verdict, result, artifacts } = await openVerifier()({
    source: { files },
    patch: diffOf(files, { [source]: ["1", "2"] }),
    test,
  });
  const printed = result!.runs.map(({ log }) =>
    Number(/\[(\d+) bytes of output left out/.exec(artifacts.get(log!)!)?.[1]),
  );
  if (verdict !== "PASSED" || result?.counts.passed !== 10_000 || !printed.every((bytes) => bytes > 99e6)) {
    throw new Error(`The suite did not run as meant: ${verdict}, ${JSON.stringify([result?.counts, printed])}`);
  }
  console.log((process.resourceUsage().maxRSS * 1024) / 1e6);
} else {
  const rows = Object.keys(suites).map((SUITE) => {
    const megabytes = execFileSync(process.execPath, [import.meta.filename], { env: { ...process.env, SUITE } });
    return atMost(`\`${SUITE}\``, Number(megabytes), 300, "MB");
  });
  table("The verify engine's peak memory, on 10,000 tests that print 100 MB", rows);
}
