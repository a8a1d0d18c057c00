import type { ProviderName } from "@runassay/core";
import { expect, it } from "vitest";
import { eventStream, type Script } from "../../../../test/support/mock-provider.ts";
import type { Message } from "../../src/models/chat.ts";
import { openModels } from "./support.ts";

const refusal = (message: string) => Response.json({ error: { message } }, { status: 400 });
const tools = [{ name: "search", description: "Searches.", inputSchema: { type: "object" as const } }];

/** Two turns of a tool loop, as `ask` makes them. */
async function twoTurns(provider: ProviderName, script: Script, model = "m", more = {}) {
  await using run = await openModels(script, {
    credentials: ({ url, key }) => ({
      [`${provider.toUpperCase()}_API_KEY`]: key,
      [`${provider.toUpperCase()}_BASE_URL`]: url,
      ...more,
    }),
  });
  const messages: Message[] = [
    { role: "system", text: "Use tools." },
    { role: "user", text: "?" },
  ];
  const turn = (id: string) =>
    run.models.call({ id, member: { provider, model, maxOutputTokens: 99 }, messages, tools, toolChoice: "required" });
  const { text, toolCalls, error } = await turn("1");
  expect(error).toBeUndefined();
  messages.push({ role: "assistant", text, toolCalls }, { role: "tool", call: toolCalls[0]!, text: "found" });
  return { reply: await turn("2"), last: run.mock.requests.at(-1)! };
}

function chatCall(reasoning_content: string) {
  const tool_calls = [{ index: 0, id: "c1", function: { name: "search", arguments: "{}" } }];
  return eventStream([{ choices: [{ delta: { reasoning_content, tool_calls }, finish_reason: "tool_calls" }] }]);
}

it.each(["Hmm.", ""])("gives DeepSeek its reasoning %j back, and no forced tool choice", async (thought) => {
  const { reply, last } = await twoTurns("deepseek", ({ body }) =>
    body.tool_choice ? refusal("Thinking mode does not support this tool_choice") : chatCall(thought),
  );
  expect(reply).toMatchObject({ status: "complete", attempts: 1, dropped: ["tool_choice"] });
  expect(last.body.messages[2]).toMatchObject({ role: "assistant", reasoning_content: thought });
});

it("leaves the reasoning out for a server that refuses it", async () => {
  const { reply } = await twoTurns("groq", ({ body }) =>
    body.messages[2]?.reasoning_content ? refusal("property 'reasoning_content' is unsupported") : chatCall("Hmm."),
  );
  expect(reply).toMatchObject({ status: "complete", dropped: ["reasoning"] });
});

const claudeCall = () =>
  eventStream([
    { type: "message_start", message: { id: "1", model: "m", usage: { input_tokens: 7 } } },
    { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "signature_delta", signature: "sig" } },
    { type: "content_block_stop", index: 0 },
    { type: "content_block_start", index: 1, content_block: { type: "tool_use", id: "c1", name: "search", input: {} } },
    { type: "content_block_stop", index: 1 },
    { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 3 } },
    { type: "message_stop" },
  ]);

it("gives Claude its signed thinking back", async () => {
  const { last } = await twoTurns("anthropic", claudeCall, "claude-sonnet-5-6");
  expect(last.body.tool_choice.type).toBe("auto");
  expect(last.body.messages[1].content).toMatchObject([{ type: "thinking", signature: "sig" }, { type: "tool_use" }]);
});

it("goes on without Claude's thinking when a change of tools has unbound it", async () => {
  const unbound = "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
  const { reply } = await twoTurns("anthropic", ({ body }) =>
    body.messages[1]?.content[0].type === "thinking" ? refusal(unbound) : claudeCall(),
  );
  expect(reply).toMatchObject({ status: "complete", dropped: ["reasoning"] });
});

function responsesCall() {
  const items = [
    { type: "reasoning", id: "rs1", encrypted_content: "sealed" },
    { type: "function_call", id: "fc1", call_id: "c1", name: "search", arguments: "{}", status: "completed" },
  ];
  return eventStream([
    ...items.flatMap((item, output_index) =>
      ["added", "done"].map((step) => ({ type: `response.output_item.${step}`, output_index, item })),
    ),
    { type: "response.completed", response: { usage: { input_tokens: 7, output_tokens: 3 } } },
  ]);
}

it.each([
  ["openai", "gpt-6.1-sol"],
  ["azure_openai", "gpt-6.1-sol"],
  ["azure_openai", "my-deployment"],
] as const)("turns to Responses when %s's %s takes no tools in Chat Completions", async (provider, model) => {
  const useResponses = `Function tools with reasoning_effort are not supported for gpt-6.1-sol in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`;
  const script: Script = ({ path }) => (path.includes("/responses") ? responsesCall() : refusal(useResponses));
  const { reply, last } = await twoTurns(provider, script, model, { AZURE_OPENAI_API_VERSION: "2024-10-21" });
  expect(reply).toMatchObject({ status: "complete", attempts: 1, dropped: ["chat/completions"] });
  expect(last).toMatchObject({ path: "/v1/responses", body: { store: false, max_output_tokens: 99 } });
  expect(last.body.input).toMatchObject([
    { role: "user" },
    { type: "reasoning", encrypted_content: "sealed" },
    { type: "function_call" },
    { type: "function_call_output" },
  ]);
});

it("gives Codex instructions in place of a system message, and reads a stream that names no type", async () => {
  const { last } = await twoTurns("openai_codex", () => new Response(responsesCall().body));
  expect(last.body.instructions).toBe("Use tools.");
  expect(last.body.input[0].role).toBe("user");
});
