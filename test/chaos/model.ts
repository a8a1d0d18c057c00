// The mock model's answers.
import { acmeModel } from "../support/acme.ts";
import { example, uniqueName } from "../support/cluster.ts";
import type { Script } from "../support/mock-provider.ts";

export const rightAnswer = "Answer: 41";

export function scriptedModel() {
  const held = new Map<string, ((reply: string) => void)[]>();
  const script: Script = (request) => {
    const waiting = held.get(/held-\w+/.exec(request.prompt)?.[0] ?? "");
    if (waiting) return new Promise((answer) => waiting.push(answer));
    if (request.body.tools) return acmeModel(request);
    return request.prompt.includes("Round half up.") ? example.spec.verify.patch : rightAnswer;
  };
  return {
    script,
    /** A task whose calls wait in `calls` for their answers, until `release` gives every one the right answer. */
    heldTask() {
      const [name, calls] = [uniqueName("held"), [] as ((reply: string) => void)[]];
      held.set(name, calls);
      function release() {
        held.delete(name);
        for (const answer of calls) answer(rightAnswer);
      }
      return { spec: { task: { prompt: `Count the pallets of ${name}.` } }, calls, release };
    },
  };
}
