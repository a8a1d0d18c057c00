// The Acme example, and a scripted model for its questions. The script knows no answer: it takes
// each name, figure and quote from the passages that its searches return.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "./folders.ts";
import type { ChatReply, ProviderRequest } from "./mock-provider.ts";

export const acmeFolder = join(repository, "examples/acme/documents");
export const acmeQuestions = readFileSync(join(repository, "examples/acme/questions.txt"), "utf8")
  .trim()
  .split("\n") as [string, string, string];

/** What a script needs to play a turn. */
export function turnOf({ body }: Pick<ProviderRequest, "body">) {
  const heard = body.messages.filter(({ role }: any) => role === "tool").map(({ content }: any) => JSON.parse(content));
  const passages: any[] = heard.flatMap((result: any) => result.passages ?? []);
  return {
    /** From 0. */
    turn: body.messages.filter(({ role }: any) => role === "assistant").length as number,
    question: body.messages.find(({ role }: any) => role === "user").content as string,
    heard,
    passages,
    /** The first retrieved words that match, as a citation, with the pattern's group. */
    find: (pattern: RegExp) => {
      const passage = passages.find(({ text }) => pattern.test(text));
      if (!passage) throw new Error(`No search has found ${pattern}`);
      const [quote, found = ""] = pattern.exec(passage.text)!;
      return { found, citation: { passageId: passage.passageId as string, quote } };
    },
  };
}

export const calls = (...all: [name: string, input: unknown][]): ChatReply => ({
  toolCalls: all.map(([name, input]) => ({ name, input })),
});
export const search = (query: string): [string, unknown] => ["search_knowledge", { query }];
export const finish = (answer: string, citations: unknown[]): [string, unknown] => ["finish", { answer, citations }];
const add = (description: string, ...dependsOn: string[]): [string, unknown] => [
  "add_task",
  { description, dependsOn },
];
const complete = (id: string, result: string): [string, unknown] => ["complete_task", { id, result }];

type Turn = ReturnType<typeof turnOf>;

function sequential({ turn, find }: Turn) {
  if (turn === 0) {
    const plan = [
      add("Find the flagship"),
      add("Find its algorithm", "t1"),
      add("Find its creator", "t2"),
      add("Find their degree", "t3"),
    ];
    return calls(...plan, search("Acme flagship product"));
  }
  const product = find(/flagship product is the ([^.]+)/);
  if (turn === 1) return calls(complete("t1", product.found), search(`${product.found} navigation algorithm`));
  const algorithm = find(/It navigates with the (\w+) algorithm/);
  if (turn === 2) return calls(complete("t2", algorithm.found), search(`who developed ${algorithm.found}`));
  const creator = find(/developed by ([^,]+)/);
  if (turn === 3) return calls(complete("t3", creator.found), search(`${creator.found} academic background`));
  const degree = find(/She holds (a PhD[^,]+)/);
  const answer = `The flagship is the ${product.found} [1], which uses ${algorithm.found} [2]. ${creator.found} created it [3], and holds ${degree.found} [4].`;
  return calls(
    complete("t4", degree.found),
    finish(
      answer,
      [product, algorithm, creator, degree].map(({ citation }) => citation),
    ),
  );
}

function parallel({ turn, find }: Turn) {
  if (turn === 0)
    return calls(
      add("Largest customer"),
      add("Main competitor"),
      search("largest customer"),
      search("main competitor market share"),
    );
  const [customer, rival] = [find(/The largest is (.+ a year)/), find(/main competitor is (.+%)/)];
  const answer = `The largest customer is ${customer.found} [1]. The main competitor is ${rival.found} [2].`;
  return calls(
    complete("t1", customer.found),
    complete("t2", rival.found),
    finish(answer, [customer.citation, rival.citation]),
  );
}

function stretch({ turn, find }: Turn) {
  if (turn === 0)
    return calls(search("growth strategy cost"), search("funding unspent"), search("yearly operating loss"));
  const facts = [
    find(/cold storage within two years\. The expansion will cost \$(\d+)M/),
    find(/lose \$(\d+)M a year/),
    find(/\$(\d+)M is unspent/),
  ];
  const [cost, loss, held] = facts.map(({ found }) => Number(found)) as [number, number, number];
  const needed = cost + 2 * loss;
  const answer = `${needed <= held ? "Yes" : "No"}: entering cold storage needs $${needed}M [1][2], against $${held}M [3].`;
  return calls(
    finish(
      answer,
      facts.map(({ citation }) => citation),
    ),
  );
}

/** To any other question it searches once, and finds nothing to cite. */
export function acmeModel(request: Pick<ProviderRequest, "body">): ChatReply {
  const turn = turnOf(request);
  const play = [sequential, parallel, stretch][acmeQuestions.indexOf(turn.question)];
  return play?.(turn) ?? calls(turn.turn === 0 ? search(turn.question) : finish("The documents do not say.", []));
}
