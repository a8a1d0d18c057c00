import { ProtocolError, ProtocolErrorCode, type GetPromptResult, type Prompt } from "@modelcontextprotocol/server";

const prompts: (Prompt & { text: (given: Record<string, string | undefined>) => string })[] = [
  {
    name: "verify_prompt",
    title: "Verify my change",
    description: "Has the change in hand judged by the project's own tests.",
    arguments: [{ name: "test", description: "The test command.", required: true }],
    text: ({ test }) =>
      `Upload the unchanged source with create_upload. Then call verify_patch with my change as a unified diff, and this test command: ${test}\n` +
      "Report the verdict and each finding. Only PASSED means that the change passed.",
  },
  {
    name: "run_prompt",
    title: "Run a task",
    description: "Runs a task on your models, and reports what was checked.",
    arguments: [
      { name: "prompt", description: "The task.", required: true },
      { name: "context", description: "Its background." },
      { name: "synthesisMode", description: "How to combine the replies." },
    ],
    text: (given) =>
      `Call run_task with these arguments: ${JSON.stringify(given)}\n` +
      "Report the answer, the phase and the verdict separately: agreement between models is not a check.",
  },
  {
    name: "get_run_prompt",
    title: "Explain a run",
    description: "Reads a run, and says what it did and didn't show.",
    arguments: [{ name: "runId", description: "The run's id.", required: true }],
    text: ({ runId }) =>
      `Call get_run with ${JSON.stringify({ runId })}. Say whether the work ran (phase), what the checks showed (verdict), and what each finding asks for.`,
  },
];

export const promptList: Prompt[] = prompts.map(({ text: _, ...prompt }) => prompt);

export function getPrompt(name: string, given: Record<string, string> = {}): GetPromptResult {
  const prompt = prompts.find((each) => each.name === name);
  if (!prompt) throw new ProtocolError(ProtocolErrorCode.InvalidParams, "There is no such prompt.");
  const missing = prompt.arguments?.find((argument) => argument.required && !given[argument.name]);
  if (missing) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `${missing.name}: is required`);
  // Hosts send an empty string for an argument that the user skipped.
  const text = prompt.text(Object.fromEntries(Object.entries(given).filter(([, value]) => value !== "")));
  return { messages: [{ role: "user", content: { type: "text", text } }] };
}
