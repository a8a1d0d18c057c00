import { RunassayError } from "@runassay/core";
import { readText } from "../files.ts";
import { submitAndFollow } from "../follow.ts";
import { specOfManifest } from "../manifest.ts";
import type { GlobalOptions } from "../output.ts";
import { concludeWith } from "../run-text.ts";
import { remoteServer } from "../remote.ts";
import { openSession } from "../session.ts";

export async function run(
  file: string,
  options: GlobalOptions & { idempotencyKey?: string; sandbox: boolean },
): Promise<void> {
  if (!options.sandbox && remoteServer()) {
    throw new RunassayError("INVALID_INPUT", "--no-sandbox is for this machine. A server fences its runs itself.");
  }
  const spec = await specOfManifest(await readText(file), file);
  await using session = await openSession({ noSandbox: !options.sandbox, fileUrls: true });
  await concludeWith(await submitAndFollow(session, spec, { idempotencyKey: options.idempotencyKey }), options);
}
