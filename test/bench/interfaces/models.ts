// Work for the kinds that call a model, and the scripted model that does it. The script knows no answer:
// it works only from what its prompt holds.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { calls, finish, search, turnOf } from "../../support/acme.ts";
import type { ProviderRequest } from "../../support/mock-provider.ts";
import { medianMs } from "../lib/measure.ts";
import { below, rounds, times, type Generate } from "./workload.ts";

/** Far quicker than a real model, so that runassay's share shows. */
const replyMs = 100;

/** Follows each chain that the question names, one search a turn, to its end. */
function research(request: ProviderRequest) {
  const { question, turn, find } = turnOf(request);
  const hops = Number(/(\d+) steps/.exec(question)![1]);
  const chains = question.match(/\bq[a-z]{9}\b/g)!.map((name) => {
    let last = { found: name, citation: {} };
    for (let hop = 0; hop < turn; hop++) last = find(new RegExp(`The supplier of ${last.found} is (\\w+)`));
    return last;
  });
  if (turn < hops) return calls(...chains.map(({ found }) => search(`supplier of ${found}`)));
  const answer = chains.map(({ found }, at) => `It is ${found} [${at + 1}].`).join(" ");
  const citations = chains.map(({ citation }) => citation);
  return calls(finish(answer, citations));
}

export async function model(request: ProviderRequest) {
  await sleep(replyMs);
  if (request.body.tools) return research(request);
  const terms = Array.from(request.prompt.matchAll(/(?:Add|Sum:) (\d+)/g), ([, digits]) => Number(digits));
  return `Sum: ${terms.reduce((sum, term) => sum + term, 0)}`;
}

/** The baseline of both kinds: as many calls of the model, one after another, as the critical path has. */
export function modelWorkloads(url: string): Record<string, Generate> {
  const body = JSON.stringify({ model: "mock", messages: [{ role: "user", content: "Add 1" }] });
  const inTurn = (count: number) =>
    medianMs(rounds, async () => {
      for (let call = 0; call < count; call++)
        await (await fetch(`${url}/chat/completions`, { method: "POST", body })).json();
    });

  return {
    async task(random, size) {
      const count = size === "small" ? 1 : 50;
      const nodes: { id: string; prompt: string; dependsOn: string[]; sum: number; depth: number }[] = [];
      for (let at = 0; at < count; at++) {
        const ends = () => nodes.filter(({ id }) => !nodes.some(({ dependsOn }) => dependsOn.includes(id)));
        const inputs = at === count - 1 ? ends() : nodes.filter(() => random() < 1.5 / count);
        const term = below(random, 1000);
        nodes.push({
          id: `s${at}`,
          prompt: `Add ${term} to your inputs.`,
          dependsOn: inputs.map(({ id }) => id),
          sum: inputs.reduce((total, { sum }) => total + sum, term),
          depth: 1 + Math.max(0, ...inputs.map(({ depth }) => depth)),
        });
      }
      const { sum, depth } = nodes.at(-1)!;
      const subtasks = nodes.map(({ id, prompt, dependsOn }) => ({ id, prompt, dependsOn }));
      return {
        input: count === 1 ? "1 subtask" : `${count} subtasks, ${depth} deep`,
        baselineMs: await inTurn(depth),
        spec: () => ({ task: { subtasks, topology: "hybrid", concurrency: 64 } }),
        check: ({ result }) => assert.equal(result.text, `Sum: ${sum}`),
      };
    },

    async ask(random, size) {
      const [count, chains, hops] = size === "small" ? [20, 1, 1] : [3000, 8, 3];
      const word = (length: number) => times(length, () => String.fromCodePoint(97 + below(random, 26))).join("");
      const [names, words] = [times(count, () => `q${word(9)}`), times(2000, () => word(6))];
      const documents = names.map((name, at) => {
        const filler = times(60, () => words[below(random, words.length)]).join(" ");
        return { id: name, title: name, text: `The supplier of ${name} is ${names[(at + 1) % count]}. ${filler}.` };
      });
      const starts = times(chains, (chain) => (chain * count) / chains + below(random, count / chains - hops));
      const question = `Who is ${hops} steps up the chain of supply from ${starts.map((at) => names[at]).join(", ")}?`;
      return {
        input: `${count} documents, ${chains * hops} ${chains * hops === 1 ? "search" : "searches"}, ${hops + 1} turns`,
        baselineMs: await inTurn(hops + 1),
        corpus: { collection: size, documents },
        spec: () => ({ ask: { question, collection: size } }),
        check: ({ result }) =>
          assert.deepEqual(
            [result.status, result.answer.match(/q[a-z]{9}/g)],
            ["answered", starts.map((at) => names[at + hops])],
          ),
      };
    },
  };
}
