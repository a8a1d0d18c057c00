import { TaskResult, type Run } from "@runassay/core";
import { columns } from "../output.ts";

function votesText({ votes, nodes, consistencyMethod }: TaskResult): string {
  if (votes.length === 0 || nodes.length < 2 || consistencyMethod !== "answers") return "";
  const models = new Map(nodes.map(({ id, model }) => [id, model]));
  const rows = votes.map(({ answer, count, probability, nodes: ids }) => [
    answer.slice(0, 40),
    String(count),
    probability?.toFixed(2) ?? "-",
    ids.map((id) => models.get(id)).join(", "),
  ]);
  return columns([["ANSWER", "VOTES", "PROBABILITY", "MODELS"], ...rows]);
}

function checksText({ checks }: TaskResult): string {
  const rows = checks.map(({ nodes, status, runId = "-", summary }) => [nodes.join(", "), status, runId, summary]);
  return rows.length === 0 ? "" : columns([["CANDIDATE", "CHECK", "RUN", "SUMMARY"], ...rows]);
}

export function taskText(run: Run): string {
  const result = TaskResult.safeParse(run.result).data;
  if (!result) return "";
  const { calls, inputTokens, outputTokens, costUsd } = result.usage;
  const cost = costUsd === null ? "" : `, $${costUsd.toFixed(4)}`;
  const spent = `Topology: ${result.topology}. Model calls: ${calls} (${inputTokens + outputTokens} tokens${cost}).`;
  const parts = [result.text?.trimEnd(), votesText(result), checksText(result), `${spent}\n${result.confidenceNote}`];
  return parts.filter(Boolean).join("\n\n");
}
