import type { ProviderName } from "@runassay/core";
import { describe, expect, it } from "vitest";
import { eventStream, type Script } from "../../../../test/support/mock-provider.ts";
import { openModels } from "./support.ts";

async function ask(provider: ProviderName, script: Script, more = {}, member = {}) {
  const prefix = provider.toUpperCase();
  await using run = await openModels(script, {
    credentials: ({ url, key }) => ({
      [`${prefix}_API_KEY`]: key,
      [`${prefix}_BASE_URL`]: new URL(url).origin,
      ...more,
    }),
  });
  const reply = await run.say({ provider, model: "m", maxOutputTokens: 99, ...member });
  return { reply, request: run.mock.requests[0]!, key: run.mock.key };
}

describe("Chat Completions", () => {
  it.each([
    ["openai", "max_completion_tokens"],
    ["ollama", "max_tokens"],
  ] as const)("gives %s its limit as %s, and no temperature", async (provider, limit) => {
    const { request, key } = await ask(provider, () => "hi");
    expect(Object.keys(request.body).toSorted()).toEqual([limit, "messages", "model", "stream", "stream_options"]);
    expect(request.headers.authorization).toBe(`Bearer ${key}`);
  });

  it.each(["ollama", "vllm"] as const)("takes the bare host of %s", async (provider) => {
    expect((await ask(provider, () => "hi")).request.path).toBe("/v1/chat/completions");
  });

  it("names itself and a session to OpenCode Go", async () => {
    expect((await ask("opencode_go", () => "hi")).request.headers).toMatchObject({
      "user-agent": expect.stringMatching(/^runassay\//),
      "x-opencode-session": expect.stringMatching(/^[\w-]{36}$/),
    });
  });

  it.each([
    [{ AZURE_OPENAI_API_VERSION: "2024-10-21" }, "/openai/deployments/m/chat/completions?api-version=2024-10-21"],
    [{}, "/openai/v1/chat/completions"],
  ])("reaches an Azure deployment with %j", async (version, path) => {
    const { reply, request, key } = await ask("azure_openai", () => "hi", version);
    expect(reply.text).toBe("hi");
    expect(request).toMatchObject({ path, headers: { "api-key": key }, body: { max_completion_tokens: 99 } });
    expect(request.body).not.toHaveProperty("max_tokens");
  });
});

describe("Anthropic", () => {
  const start = { type: "message_start", message: { id: "1", model: "m", usage: { input_tokens: 7 } } };
  const message = (text: string, stop_reason: string) =>
    eventStream([
      start,
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 3 } },
      { type: "message_stop" },
    ]);

  it.each([
    ["hi", "end_turn", "complete"],
    ["", "end_turn", "empty"],
    ["hi", "max_tokens", "truncated"],
    ["hi", "model_context_window_exceeded", "truncated"],
    ["hi", "pause_turn", "truncated"],
    ["", "refusal", "refused"],
  ])("classes %j that ends in %s as %s", async (text, stopReason, status) => {
    const { reply, request, key } = await ask("anthropic", () => message(text, stopReason));
    expect(reply).toMatchObject({ status, stopReason, inputTokens: 7, outputTokens: 3 });
    expect(request).toMatchObject({ path: "/v1/messages", headers: { "x-api-key": key }, body: { max_tokens: 99 } });
  });

  it("records a temperature that the SDK knows not to send", async () => {
    const member = { model: "claude-sonnet-5-6", temperature: 0.2 };
    const { reply } = await ask("anthropic", () => message("hi", "end_turn"), {}, member);
    expect(reply).toMatchObject({ text: "hi", attempts: 1, dropped: ["temperature"] });
  });

  it("retries an overload in the middle of a stream, and not a spend cap", async () => {
    const answers = [
      eventStream([start, { type: "error", error: { type: "overloaded_error", message: "Overloaded" } }]),
    ];
    expect((await ask("anthropic", () => answers.pop() ?? message("hi", "end_turn"))).reply).toMatchObject({
      text: "hi",
      attempts: 2,
    });
    const error = { type: "rate_limit_error", message: "You have reached your API usage limits." };
    const capped = await ask("anthropic", () => Response.json({ type: "error", error }, { status: 429 }));
    expect(capped.reply).toMatchObject({ attempts: 1, error: { code: "MODEL_BILLING" } });
  });
});

describe("Gemini", () => {
  const usageMetadata = { promptTokenCount: 7, candidatesTokenCount: 1, thoughtsTokenCount: 40 };
  const parts = [{ text: "A: 8", thought: true }, { text: "hi" }];
  const ending = (finishReason: string) => ({
    candidates: [{ content: { role: "model", parts }, finishReason }],
    usageMetadata,
  });
  it.each([
    [ending("STOP"), { status: "complete", text: "hi", outputTokens: 41 }],
    [ending("MAX_TOKENS"), { status: "truncated" }],
    [ending("RECITATION"), { status: "refused" }],
    [{ promptFeedback: { blockReason: "SAFETY" }, usageMetadata }, { status: "refused" }],
  ])("classes reply %#", async (chunk, expected) => {
    const { reply, request, key } = await ask("google", () => eventStream([chunk]));
    expect(reply).toMatchObject(expected);
    expect(request).toMatchObject({
      path: "/v1beta/models/m:streamGenerateContent?alt=sse",
      headers: { "x-goog-api-key": key },
    });
  });

  it("heeds the wait among a rate limit's details", async () => {
    const details = [{ links: [] }, { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "86400s" }];
    const { reply } = await ask("google", () => Response.json({ error: { code: 429, details } }, { status: 429 }));
    expect(reply).toMatchObject({ attempts: 1, error: { message: expect.stringContaining("wait of 86400 s") } });
  });
});

describe("Responses, with an OAuth token", () => {
  const usage = { input_tokens: 7, output_tokens: 3 };
  it.each([
    [{ type: "response.completed", response: { usage } }, "complete"],
    [
      { type: "response.incomplete", response: { usage, incomplete_details: { reason: "max_output_tokens" } } },
      "truncated",
    ],
    [{ type: "response.incomplete", response: { usage, incomplete_details: { reason: "content_filter" } } }, "refused"],
  ])("classes ending %#", async (ending, status) => {
    const item = { type: "message", id: "1" };
    const events = [
      { type: "response.output_item.added", output_index: 0, item },
      { type: "response.output_text.delta", item_id: "1", output_index: 0, delta: "hi" },
      ending,
    ];
    const oauth = { RUNASSAY_MCP_PROVIDER: "openai_codex", RUNASSAY_MCP_PROVIDER_ACCOUNT_ID: "account-1" };
    const { reply, request, key } = await ask("openai_codex", () => eventStream(events), oauth);
    expect(reply).toMatchObject({ status, text: "hi" });
    expect(request).toMatchObject({
      path: "/responses",
      headers: { authorization: `Bearer ${key}`, "chatgpt-account-id": "account-1" },
      body: { store: false, max_output_tokens: 99 },
    });
  });
});
