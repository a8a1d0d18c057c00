import type { AskResult, AskSpec } from "@runassay/core";
import { runGraph } from "../graph/run-graph.ts";
import type { Job } from "../job.ts";
import { Checker, type Checked } from "./answer.ts";
import { Sources } from "./quotes.ts";
import { Scratchpad } from "./scratchpad.ts";
import type { Action, Finish } from "./tools.ts";

const passagesPerSearch = 5;
const searchesPerTurn = 8;

/** What one run has planned, found and concluded. The four tools act on this and on nothing else. */
export class Inquiry {
  readonly scratchpad = new Scratchpad();
  readonly searches: AskResult["searches"] = [];
  readonly checker: Checker;
  /** The last answer given, as far as it held. */
  checked: Checked | undefined;
  finished = false;
  /** Why a search was only lexical, if one was. */
  notice: string | undefined;
  readonly #sources = new Sources();
  readonly #collection: string;
  readonly #job: Job;

  constructor({ question, collection }: AskSpec, job: Job) {
    this.checker = new Checker(this.#sources, question);
    this.#collection = collection;
    this.#job = job;
  }

  /** Does a turn's actions, and gives what the model is to hear of each. Searches run at once; the rest keep their order. */
  async act(actions: (Action | string)[], iteration: number): Promise<string[]> {
    const searching = actions.flatMap((action, at) =>
      typeof action !== "string" && action.name === "search_knowledge" ? [at] : [],
    );
    const nodes = actions.map((action, at) => ({
      id: String(at),
      dependsOn: searching.includes(at) ? [] : [...actions.keys()].slice(0, at).map(String),
      run: async (): Promise<object> => {
        if (searching.indexOf(at) >= searchesPerTurn)
          return { error: `A turn may have at most ${searchesPerTurn} searches.` };
        return typeof action === "string" ? { error: action } : this.#do(action, iteration);
      },
    }));
    const results = await runGraph(nodes, { concurrency: searchesPerTurn + 1, signal: this.#job.signal });
    return nodes.map(({ id }) => JSON.stringify(results.get(id)));
  }

  #do(action: Action, iteration: number): object | Promise<object> {
    switch (action.name) {
      case "add_task":
        return this.scratchpad.add(action.description, action.dependsOn);
      case "complete_task":
        return this.scratchpad.complete(action.id, action.result);
      case "search_knowledge":
        return this.#search(action.query, iteration);
      case "finish":
        return this.#finish(action);
    }
  }

  async #search(query: string, iteration: number): Promise<object> {
    const started = Date.now();
    const record = { query, iteration, hits: 0, startedAt: new Date(started).toISOString(), durationMs: 0 };
    this.searches.push(record);
    const { hits, notice } = await this.#job.search(this.#collection, { query, limit: passagesPerSearch });
    Object.assign(record, { hits: hits.length, durationMs: Date.now() - started });
    if (notice) this.notice = notice;
    for (const hit of hits) this.#sources.add(hit);
    return {
      passages: hits.map(({ passageId, documentId, title, location, text }) => ({
        passageId,
        documentId,
        title,
        ...location,
        text,
      })),
    };
  }

  /** An answer that fails a check goes back once. */
  #finish(finish: Finish): object {
    if (this.finished) return {};
    const isSecond = this.checked !== undefined;
    this.checked = this.checker.check(finish);
    const { problems } = this.checked;
    this.finished = isSecond || problems.length === 0;
    return { error: `${problems.join(" ")} Correct or remove these, and call finish again. You get one more try.` };
  }
}
