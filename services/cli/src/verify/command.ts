import { pathToFileURL } from "node:url";
import { parseRunSpec, type Run, type SpecInputOf } from "@runassay/core";
import type { HostOptions } from "@runassay/engines/verify/workspace/site";
import { readText } from "../files.ts";
import { submitAndFollow } from "../follow.ts";
import { exitStatusOf, type GlobalOptions, printable } from "../output.ts";
import { concludeWith } from "../run-text.ts";
import { remoteServer } from "../remote.ts";
import { openSession } from "../session.ts";
import { badUsage, type Checkout, openCheckout, workTreePatch } from "./checkout.ts";
import type { VerifyFlags } from "./flags.ts";
import { verifyMarkdown } from "./markdown.ts";
import { fieldsOf, mountsOf, pathInTree } from "./spec.ts";
import { untrackedOf } from "./untracked.ts";

/** A commit never changes, so it and the patch are a snapshot: the user may edit on while the tests run. */
async function judge(checkout: Checkout, spec: SpecInputOf<"verify">, host: HostOptions): Promise<Run> {
  await using session = await openSession(host);
  if (session.local) return await submitAndFollow(session, { verify: spec });
  const [{ pack }, { commitEntries }] = await Promise.all([
    import("@runassay/engines/verify/workspace/tree/archive"),
    import("@runassay/engines/verify/workspace/tree/git"),
  ]);
  parseRunSpec({ verify: spec });
  const { digest } = await session.api.uploadSource(pack(commitEntries(checkout, checkout.base)));
  const run = await submitAndFollow(session, { verify: { ...spec, source: { archive: digest } } });
  if (run.verdict === "NOT_RUN" && host.checkout?.dependencies.length) {
    console.error(
      'The server does not get the dependencies installed here. Have it install them, as with --setup "npm ci".',
    );
  }
  return run;
}

export async function verify(test: string[], flags: GlobalOptions & VerifyFlags): Promise<void> {
  if (test.length === 0) throw badUsage('Give the test command after "--", as in: runassay verify -- npm test');
  if (remoteServer() && (!flags.sandbox || flags.mount)) {
    throw badUsage(
      `${flags.mount ? "--mount" : "--no-sandbox"} is for this machine. Leave it out, or unset RUNASSAY_URL.`,
    );
  }
  const checkout = await openCheckout(flags.base);
  const fields = await fieldsOf(checkout, test, flags);
  const { inside, outside } = mountsOf(checkout, flags.mount);
  // The services load while git looks through the work tree.
  const [untracked] = await Promise.all([untrackedOf(checkout), remoteServer() ?? import("../local/services.ts")]);

  const hiddenSources =
    flags.hiddenTests?.flatMap((given) => pathInTree(checkout, given.replace(/^[^=]+=/, "")) || []) ?? [];
  const unseen = [...Object.keys(fields.hiddenTests ?? {}), ...hiddenSources];
  const patch = await (flags.patch ? readText(flags.patch) : workTreePatch(checkout, untracked, unseen));
  if (patch === "" && !flags.patch) {
    throw badUsage(
      `The work tree does not differ from ${flags.base}. To judge what is committed, name the commit before it, as with --base HEAD~1.`,
    );
  }

  const dependencies = [
    ...(fields.setup ? untracked.submodules : [...untracked.installed, ...untracked.submodules]),
    ...inside,
  ];
  const host = {
    noSandbox: !flags.sandbox,
    checkout: { root: checkout.cwd, dependencies: [...new Set(dependencies)], packageStores: !fields.setup },
    mounts: outside,
  };
  const source = { git: { url: pathToFileURL(checkout.cwd).href, ref: checkout.base } };
  const run = await judge(checkout, { source, patch, ...fields }, host);
  if (flags.json || flags.format === "text") return concludeWith(run, flags);
  console.log(printable(verifyMarkdown(run, test)));
  process.exitCode = exitStatusOf(run);
}
