import { AskSpec, chosenCollection, Run, SearchRequest } from "@runassay/core";
import * as z from "zod";
import { defineTool, submitAndAwait } from "./tool.ts";

const collection = z.string().optional().describe("Needed if there are several.");
const Entries = z.array(z.looseObject({}));

export const knowledgeTools = [
  defineTool({
    name: "ask",
    title: "Ask the documents",
    description:
      "Answers a question, even one of several steps, from the team's documents. Every quote is checked against its source; " +
      "result.status is answered, partial or not_found. If the phase is still Queued or Running, call get_run with waitSeconds.",
    readOnly: false,
    kind: "ask",
    openWorld: true,
    input: z.strictObject({ question: AskSpec.shape.question, collection }),
    output: Run,
    call: async (args, call) =>
      submitAndAwait(call, {
        ask: { ...args, collection: await chosenCollection(call.api.knowledge, args.collection) },
      }),
  }),
  defineTool({
    name: "search",
    title: "Search the documents",
    description:
      "Gives the best passages for a query, each with its documentId, title, text, location and score. It needs no model key.",
    readOnly: true,
    kind: "search",
    input: SearchRequest.extend({ collection }),
    output: z.strictObject({ hits: Entries, mode: z.string(), notice: z.string().optional() }),
    call: async ({ collection: named, ...request }, { api: { knowledge } }) =>
      knowledge.search(await chosenCollection(knowledge, named), request),
  }),
  defineTool({
    name: "list_documents",
    title: "List the documents",
    description:
      "Pages through a collection's documents, with those that failed and why, and names the other collections.",
    readOnly: true,
    kind: "search",
    input: z.strictObject({ collection, cursor: z.string().optional() }),
    output: z.strictObject({ collections: z.array(z.string()), documents: Entries, nextCursor: z.string().optional() }),
    async call({ collection: named, cursor }, { api: { knowledge } }) {
      const collections = (await knowledge.listCollections()).map(({ name }) => name);
      const chosen = await chosenCollection(knowledge, named);
      if (named === undefined && !collections.includes(chosen)) return { collections, documents: [] };
      return { collections, ...(await knowledge.listDocuments(chosen, { cursor })) };
    },
  }),
];
