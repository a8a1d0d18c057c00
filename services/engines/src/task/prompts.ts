import type { Finding, Subtask } from "@runassay/core";
import type { Message } from "../models/chat.ts";

export interface Passage {
  label: string;
  text: string;
}

/** What other calls wrote may fill this much of a prompt: some 12,000 tokens of English. */
const passageCharacters = 48_000;

/** A text's head and tail, where conclusions stand. */
function shortened(text: string, length: number): string {
  if (text.length <= length) return text;
  const [head, tail] = [Math.ceil(length / 2), Math.floor(length / 2)];
  return `${text.slice(0, head)}\n[…]\n${text.slice(text.length - tail)}`.toWellFormed();
}

/** Short texts stay whole, and long ones share the room that is left. */
export function quoted(passages: Passage[], room = passageCharacters): string {
  const lengths = passages.map(({ text }) => text.length).toSorted((a, b) => a - b);
  let [left, most] = [room, Infinity];
  for (const [at, length] of lengths.entries()) {
    if (length > left / (lengths.length - at)) {
      most = Math.floor(left / (lengths.length - at));
      break;
    }
    left -= length;
  }
  return passages.map(({ label, text }) => `--- ${label} ---\n${shortened(text, most)}`).join("\n\n");
}

export function joined(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function chat(instruction: string | undefined, ...parts: (string | false | undefined)[]): Message[] {
  const question: Message = { role: "user", text: joined(...parts) };
  return instruction ? [{ role: "system", text: instruction }, question] : [question];
}

/** Without their authors, so that no model favours its own or a famous name. */
export function anonymous(texts: string[]): Passage[] {
  return texts.map((text, at) => ({ label: `Attempt ${at + 1}`, text }));
}

export function outline(subtasks: Pick<Subtask, "id" | "prompt">[]): string {
  return quoted(subtasks.map(({ id, prompt }) => ({ label: `Subtask ${id}`, text: prompt })));
}

export function findingsText(findings: Finding[]): string {
  const lines = findings.slice(0, 10).map(({ code, test, file, message }) => {
    return `- ${[code, test ?? file, shortened(message, 1500)].filter(Boolean).join(": ")}`;
  });
  return lines.join("\n");
}

export const instructions = {
  decompose:
    "Split the task into at most 12 subtasks, and into one if it is small. Reply with JSON alone: " +
    '{"subtasks": [{"id": "a", "prompt": "what to do, complete in itself", "dependsOn": ["ids whose output it needs"]}]}',
  assign:
    "You lead the workers who will each do one of these subtasks. Write their common brief: the shared names, " +
    "interfaces and assumptions that will make the parts fit, and what each part must deliver. Do not do the subtasks.",
  reconcile:
    "You lead this work. Check the parts against your brief, settle their conflicts, and give the whole result.",
  merge: "Merge the outputs below into one complete reply to the task. Add nothing that they do not support.",
  arbitrate: "The outputs below disagree. Check each one's reasoning, decide what is right, and reply to the task.",
  debate: "Below are several attempts at the task, yours among them. Check each, then give your own reply anew.",
  patch:
    "Reply with one unified diff against the original files, in a ```diff block, with a/ and b/ before the paths " +
    "and three lines of context. Change the source so that the tests pass; do not change or weaken the tests.",
  repair: "Send a new patch. It replaces the last one, so make it against the original files.",
};
