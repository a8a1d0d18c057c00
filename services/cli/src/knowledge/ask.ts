import { AskSpec, chosenCollection, parseInput } from "@runassay/core";
import { submitAndFollow } from "../follow.ts";
import type { GlobalOptions } from "../output.ts";
import { concludeWith } from "../run-text.ts";
import { openSession } from "../session.ts";

export async function ask(
  words: string[],
  options: GlobalOptions & { collection?: string; provider?: string; model?: string },
): Promise<void> {
  await using session = await openSession();
  const { provider, model } = options;
  const collection = await chosenCollection(session.api.knowledge, options.collection);
  const spec = parseInput(AskSpec, { question: words.join(" "), collection, provider, model });
  await concludeWith(await submitAndFollow(session, { ask: spec }), options);
}
