import type { ReactNode } from "react";
import { Link } from "wouter";
import { useAction } from "../data/action.ts";
import { client } from "../data/client.ts";
import { useSignInOptions } from "../data/session.ts";
import { Problem } from "../parts/loaded.tsx";
import { Empty } from "../parts/page.tsx";
import { Copyable } from "../parts/text.tsx";

const sample = {
  source: {
    files: {
      "price.js": "exports.toCents = (amount) => Math.floor(amount * 100);\n",
      "price.test.js": `const assert = require("node:assert/strict");
const test = require("node:test");
const { toCents } = require("./price.js");

test("keeps whole amounts", () => assert.equal(toCents(2), 200));
test("rounds to the nearest cent", () => assert.equal(toCents(19.99), 1999));
`,
    },
  },
  patch: `--- a/price.js
+++ b/price.js
@@ -1 +1 @@
-exports.toCents = (amount) => Math.floor(amount * 100);
+exports.toCents = (amount) => Math.round(amount * 100);
`,
  test: ["node", "--test"],
};

export function FirstRun(): ReactNode {
  const local = useSignInOptions().data?.local;
  const { start, busy, error } = useAction(() => client.submit({ verify: sample }));
  return (
    <Empty title="No runs yet">
      <p>In a git checkout with a change, have it judged by your tests:</p>
      <Copyable what="Command">
        {`${local ? "" : `export RUNASSAY_URL=${location.origin} RUNASSAY_API_KEY=…\n`}runassay verify -- npm test`}
      </Copyable>
      <p>
        To connect an agent or another machine, <Link href="/api-keys">make a key</Link>. Or see a verdict now:
      </p>
      <button type="button" className="primary" aria-disabled={busy} onClick={() => start()}>
        Verify a sample patch
      </button>
      <Problem error={error} />
    </Empty>
  );
}
