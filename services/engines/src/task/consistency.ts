import { dot } from "../math/vectors.ts";
import { embed } from "../models/embed.ts";
import { centralities, lexicalSimilarities, mean } from "./answers/similarity.ts";
import type { Output, Task } from "./task.ts";

/** At or above this, outputs count as consistent. */
export const consistentFrom = 0.7;

export interface Comparison extends Required<Pick<Output, "consistency" | "consistencyMethod">> {
  similarities: number[][];
}

async function semanticSimilarities(task: Task, texts: string[]): Promise<number[][] | undefined> {
  const model = task.settings.TASK_EMBEDDING_MODEL;
  if (!model || new Set(texts).size < 2) return undefined;
  const vectors = await embed(task.job, { provider: task.seats[0].member.provider, model }, texts);
  if (!vectors) task.note("EMBEDDINGS_UNAVAILABLE", `${model} gave no embeddings, so consistency is lexical alone.`);
  return vectors?.map((a) => vectors.map((b) => Math.max(0, dot(a, b) / (Math.sqrt(dot(a, a) * dot(b, b)) || 1))));
}

function comparison(similarities: number[][], consistencyMethod: Comparison["consistencyMethod"]): Comparison {
  const consistency = similarities.length < 2 ? null : mean(centralities(similarities));
  return { similarities, consistency, consistencyMethod };
}

/** Answers are alike if they are equal. */
export function compareAnswers(answers: (string | undefined)[]): Comparison {
  return comparison(
    answers.map((a) => answers.map((b) => Number(a === b))),
    "answers",
  );
}

/** Texts are alike by their tokens and, given an embedding model, by their meaning. */
export async function compareTexts(task: Task, texts: string[]): Promise<Comparison> {
  const [lexical, semantic] = [lexicalSimilarities(texts), await semanticSimilarities(task, texts)];
  if (!semantic) return comparison(lexical, "lexical");
  const weight = task.settings.PAPER_SEMANTIC_WEIGHT;
  const blended = lexical.map((row, a) =>
    row.map((score, b) => (1 - weight) * score + weight * (semantic[a]?.[b] ?? 0)),
  );
  return comparison(blended, "lexical_and_semantic");
}
