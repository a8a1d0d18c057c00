import { hasCode, layersOf, parseInput, Subtasks, type Subtask } from "@runassay/core";
import { jsonObject } from "../models/call-options.ts";
import { chat, instructions } from "./prompts.ts";
import type { Task } from "./task.ts";

export const decomposerId = "plan/decomposer";

/** The subtasks that the first member makes of the prompt. Undefined if it makes no sound graph of two or more. */
export async function decompose(task: Task): Promise<Subtask[] | undefined> {
  const messages = chat(instructions.decompose, task.question);
  const { text } = await task.call({ id: decomposerId, role: "decomposer", dependsOn: [], messages });
  const plan = jsonObject(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  try {
    const subtasks = parseInput(Subtasks, plan?.subtasks, "subtasks");
    layersOf(subtasks.map(({ id, dependsOn = [] }) => ({ id, dependsOn })));
    return subtasks.length > 1 ? subtasks : undefined;
  } catch (error) {
    if (!hasCode(error, "INVALID_INPUT")) throw error;
    task.note(
      "DECOMPOSITION_FAILED",
      `The prompt ran as one task, since the model's plan was unsound: ${error.message}`,
    );
    return undefined;
  }
}
