import { hasCode, plural, type AskResult, type AskSpec, type Finding } from "@runassay/core";
import type { Conclusion, Engine, Job } from "../job.ts";
import { spanOf, type Message } from "../models/chat.ts";
import { Models } from "../models/models.ts";
import { Inquiry } from "./inquiry.ts";
import { actionOf, everyTool, instructions, offered } from "./tools.ts";

const mostIterations = 10;
const callsPerTurn = 40;

/** Lets the model work until it finishes or runs out of turns. Gives the fault that ended it early, if any. */
async function converse(spec: AskSpec, job: Job, inquiry: Inquiry, models: Models): Promise<Finding | undefined> {
  // A search that nothing can match is free, and refuses a missing collection before the model is paid.
  await job.search(spec.collection, { query: spec.question, limit: 1, filter: { documentId: [] } });
  const member = { provider: spec.provider, model: spec.model, price: spec.price };
  const messages: Message[] = [
    { role: "system", text: instructions(mostIterations) },
    { role: "user", text: spec.question },
  ];
  for (let iteration = 1; iteration <= mostIterations && !inquiry.finished; iteration++) {
    const { tasks } = inquiry.scratchpad;
    const done = tasks.filter(({ status }) => status === "done").length;
    job.progress(
      `Turn ${iteration}, after ${inquiry.searches.length} searches`,
      tasks.length > 0 ? { done, total: tasks.length } : {},
    );

    const names = iteration < mostIterations ? everyTool : everyTool.filter((name) => name === "finish");
    const reply = await models.call({
      id: `turn-${iteration}`,
      member,
      messages,
      tools: offered(names),
      toolChoice: "required",
    });
    if (reply.error && reply.status !== "empty") return reply.error;
    const toolCalls = reply.toolCalls.slice(0, callsPerTurn);
    if (reply.text || toolCalls.length > 0) messages.push({ role: "assistant", text: reply.text, toolCalls });
    if (toolCalls.length === 0)
      messages.push({ role: "user", text: "Go on by calling a tool. Only finish reaches me." });
    const results = await inquiry.act(
      toolCalls.map((call) => actionOf(call, names)),
      iteration,
    );
    messages.push(...toolCalls.map((call, at) => ({ role: "tool" as const, call, text: results[at] ?? "" })));
  }
  return undefined;
}

/** A remote collection's server failed. The result still shows how far the inquiry came. */
function searchFault(error: unknown): Finding {
  if (hasCode(error, "SEARCH_UNAVAILABLE")) return { code: error.code, message: error.message };
  throw error;
}

function resultOf(inquiry: Inquiry, models: Models, cutShort: boolean): AskResult {
  const { checker, checked } = inquiry;
  const { answer = null, citations = [], problems = [] } = checked ?? {};
  const whole = problems.length === 0 ? "answered" : "partial";
  const unanswered = cutShort ? "partial" : "not_found";
  return {
    status: answer === null ? unanswered : whole,
    answer,
    citations,
    tasks: inquiry.scratchpad.tasks.map((task) => ({
      ...task,
      description: checker.note(task.description),
      result: task.result && checker.note(task.result),
    })),
    searches: inquiry.searches.map((search) => ({ ...search, query: checker.note(search.query.replaceAll('"', "")) })),
    iterations: models.replies.length,
    usage: models.usage,
    calls: models.replies.map(spanOf),
  };
}

function summaryOf({ status, citations, searches, tasks }: AskResult): string {
  if (status === "not_found")
    return `Not found in the documents, after ${plural(searches.length, "search", "searches")}.`;
  if (citations.length === 0)
    return `No answer yet, with ${plural(tasks.filter((task) => task.status === "open").length, "open task")}.`;
  return `Answered${status === "partial" ? " in part" : ""}, with ${plural(citations.length, "checked quote")}.`;
}

export const ask: Engine<AskSpec> = async (spec, job): Promise<Conclusion> => {
  const [inquiry, models] = [new Inquiry(spec, job), new Models(job, { budget: spec.budget })];
  const fault = await converse(spec, job, inquiry, models).catch(searchFault);
  const { provider, model } = models.replies[0] ?? {};
  const conditions = { question: spec.question, collection: spec.collection, provider, model };
  if (fault && fault.code !== "BUDGET_EXHAUSTED") {
    const result = { usage: models.usage, calls: models.replies.map(spanOf) };
    return { phase: "Failed", summary: fault.message, findings: [fault], result, conditions };
  }

  const { checked, notice } = inquiry;
  const result = resultOf(inquiry, models, checked === undefined);
  const outOfTurns = {
    code: "ITERATION_LIMIT",
    message: `The model gave no answer in ${mostIterations} turns. Ask a narrower question.`,
  };
  const findings = [
    ...(fault ? [fault] : []),
    ...(checked || fault ? [] : [outOfTurns]),
    ...(checked?.problems ?? []).map((problem) => ({
      code: "CLAIM_DROPPED",
      message: `${problem} What rested on it was dropped.`,
    })),
    ...(notice ? [{ code: "LEXICAL_SEARCH", message: `Search was only lexical. ${notice}` }] : []),
  ];
  const cited = new Map(result.citations.map((citation) => [citation.documentId + citation.digest, citation]));
  const subjects = [...cited.values()].map(({ documentId, digest }) => ({
    name: `document:${documentId}`,
    digest: { sha256: digest.slice("sha256:".length) },
  }));
  return {
    phase: result.status === "partial" ? "Partial" : "Succeeded",
    summary: summaryOf(result),
    findings,
    result,
    subjects,
    conditions,
  };
};
