import { describe, expect, it } from "vitest";
import { eventStream } from "../../../../test/support/mock-provider.ts";
import { openModels } from "./support.ts";

const error = (status: number, body: object, headers = {}) => Response.json({ error: body }, { status, headers });
const choice = (message: object, finish_reason = "stop") => Response.json({ choices: [{ message, finish_reason }] });
const soon = { "retry-after-ms": "1" };

/** Gives each answer once, then "fine". */
function inTurn(...answers: Response[]) {
  return () => answers.shift() ?? "fine";
}

describe("faults seen in peers", () => {
  it("drops a refused temperature once, records that, and never repeats the request", async () => {
    await using run = await openModels(({ body }) =>
      "temperature" in body ? error(400, { message: "Unsupported value: 'temperature' does not support 0.2" }) : "ok",
    );
    expect(await run.say({ temperature: 0.2 })).toMatchObject({ text: "ok", attempts: 2, dropped: ["temperature"] });
    expect(await run.say({ temperature: 0.2 })).toMatchObject({ attempts: 1, dropped: ["temperature"] });
    expect(run.mock.requests.map(({ body }) => body.temperature)).toEqual([0.2, undefined, undefined]);
  });

  it.each([
    ["seconds", () => ({ "retry-after": "30" })],
    ["milliseconds", () => ({ "retry-after-ms": "30000" })],
    ["a date", () => ({ "retry-after": new Date(Date.now() + 60_000).toUTCString() })],
  ])("fails at once, and calls no more, when Retry-After in %s passes the deadline", async (_, headers) => {
    await using run = await openModels(() => error(429, {}, headers()), { budget: { maxSeconds: 29 } });
    expect(await run.say()).toMatchObject({ status: "failed", error: { code: "MODEL_RATE_LIMITED" } });
    expect(await run.say()).toMatchObject({ attempts: 0, error: { message: expect.stringMatching(/wait of \d+ s/) } });
    expect(run.mock.requests).toHaveLength(1);
  });

  it("makes no call until Retry-After has passed", async () => {
    const times: number[] = [];
    await using run = await openModels(() =>
      times.push(Date.now()) === 1 ? error(429, {}, { "retry-after": "1.2" }) : "ok",
    );
    expect(await run.say()).toMatchObject({ text: "ok", attempts: 2 });
    expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(1200);
  });

  it("keeps the text and the finish reason when a stream's last chunk has no delta", async () => {
    await using run = await openModels(() =>
      eventStream([
        ": OPENROUTER PROCESSING",
        { choices: [], prompt_filter_results: [] },
        { choices: [{ index: 0, delta: { content: "A: 4" } }] },
        { choices: [{ index: 0, delta: { content: "1" }, finish_reason: "stop" }] },
        { choices: [{ index: 0, finish_reason: null, content_filter_results: { hate: { filtered: false } } }] },
        "data: [DONE]",
      ]),
    );
    expect(await run.say()).toMatchObject({
      status: "complete",
      text: "A: 41",
      stopReason: "stop",
      tokensEstimated: true,
    });
  });

  it.each([
    ["body", () => error(200, { code: 429, message: "Slow down" })],
    [
      "stream",
      () => eventStream([{ choices: [{ delta: { content: "A:" } }] }, { error: { code: 429, message: "x" } }]),
    ],
  ])("retries a rate limit that comes in a 200 %s", async (_, limited) => {
    await using run = await openModels(inTurn(limited()));
    expect(await run.say()).toMatchObject({ status: "complete", text: "fine", attempts: 2 });
  });

  it("reports truncation and counts the tokens when thinking used them all", async () => {
    const usage = { prompt_tokens: 9, completion_tokens: 256 };
    await using run = await openModels(() => ({ text: "", finishReason: "length", usage }));
    expect(await run.say()).toMatchObject({ status: "truncated", error: { code: "MODEL_TRUNCATED" } });
    expect(run.models.usage).toMatchObject({ calls: 1, inputTokens: 9, outputTokens: 256 });
  });
});

describe("a reply", () => {
  it.each([
    ["whole, though a stream was asked for", () => choice({ content: "hi" }), { status: "complete", text: "hi" }],
    ["blank", () => choice({ content: " \n" }), { status: "empty" }],
    ["a refusal", () => choice({ content: null, refusal: "No." }), { status: "refused" }],
    ["filtered", () => choice({ content: "par" }, "content_filter"), { status: "refused" }],
    ["cut at the model's length", () => choice({ content: "A: 1" }, "model_length"), { status: "truncated" }],
    ["flagged", () => error(403, { message: "Your input was flagged" }), { status: "refused" }],
    [
      "a wrong key's 400",
      () => error(400, { message: "API key not valid." }),
      { error: { code: "MODEL_KEY_REFUSED" } },
    ],
    [
      "a list of complaints",
      () => Response.json({ detail: [{ msg: "No tools" }] }, { status: 422 }),
      { error: { message: expect.stringContaining("No tools") } },
    ],
    ["a filtered prompt", () => error(400, { code: "content_filter" }), { status: "refused" }],
    ["with a reasoning field", () => choice({ content: "7", reasoning: "A: 8" }), { text: "7" }],
    ["with reasoning in its text", () => choice({ content: "<think>A: 8</think>\n7" }), { text: "7" }],
    ["with reasoning that a template opened", () => choice({ content: "A: 8</think>7" }), { text: "7" }],
    ["about such tags", () => choice({ content: "Use <think></think>" }), { text: "Use <think></think>" }],
    ["out of quota", () => error(429, { code: "insufficient_quota" }), { error: { code: "MODEL_BILLING" } }],
    ["out of credit", () => error(402, { message: "Add credit" }), { error: { code: "MODEL_BILLING" } }],
    ["an unknown model", () => error(404, { message: "No model" }), { error: { message: "HTTP 404 No model" } }],
    ["a redirect", () => new Response("", { status: 307, headers: { location: "/v1/other" } }), { status: "failed" }],
  ])("that is %s is classed after one request", async (_, answer, expected) => {
    await using run = await openModels(answer);
    expect(await run.say()).toMatchObject(expected);
    expect(run.mock.requests).toHaveLength(1);
  });

  it.each([
    ["408", () => error(408, {})],
    ["529", () => error(529, { type: "overloaded_error" })],
    ["402 with Retry-After", () => error(402, {}, soon)],
    ["a stream that breaks off", () => eventStream([{ choices: [{ delta: { content: "A: 1" } }] }])],
    ["a server gives up", () => choice({ content: "A: 1" }, "error")],
    ["a server runs short", () => choice({ content: "A: 1" }, "insufficient_system_resource")],
    ["a page of HTML", () => new Response("<html>")],
  ])("is asked for again after %s", async (_, answer) => {
    await using run = await openModels(inTurn(answer()));
    expect(await run.say()).toMatchObject({ text: "fine", attempts: 2 });
  });

  it("is given up after three retries", async () => {
    await using run = await openModels(() => error(503, { message: "Down" }));
    expect(await run.say()).toMatchObject({ attempts: 4, error: { code: "MODEL_UNAVAILABLE" } });
  });

  it("is asked for whole, and under the older limit, if the server refuses the newer ways", async () => {
    await using run = await openModels(({ body }) => {
      const refused = ["stream", "max_completion_tokens"].find((name) => name in body);
      return refused ? error(400, { message: `Unsupported parameter: '${refused}'` }) : "ok";
    });
    expect(await run.say({ maxOutputTokens: 50 })).toMatchObject({ text: "ok", attempts: 3 });
    expect(run.mock.requests.at(-1)!.body.max_tokens).toBe(50);
  });

  it("is still streamed if the server refuses only stream_options", async () => {
    const message = { detail: [{ type: "extra_forbidden", loc: ["body", "stream_options"] }] };
    await using run = await openModels(({ body }) =>
      body.stream_options ? Response.json({ object: "error", message }, { status: 422 }) : "ok",
    );
    expect(await run.say()).toMatchObject({ text: "ok", dropped: ["stream_options"] });
    expect(run.mock.requests[1]!.body.stream).toBe(true);
  });

  it("holds no key, though the provider echoes it", async () => {
    await using run = await openModels(({ headers, model }) =>
      model === "echo" ? `${headers.authorization}` : error(401, { message: `${headers.authorization} sk-mo****4860` }),
    );
    expect((await run.say({ model: "echo" })).text).toBe("Bearer [redacted]");
    expect((await run.say()).error).toEqual({
      code: "MODEL_KEY_REFUSED",
      message: "HTTP 401 Bearer [redacted] [redacted]",
    });
  });

  it("carries tool calls there and back", async () => {
    await using run = await openModels(() => ({ toolCalls: [{ name: "search", input: { query: "a" } }] }));
    const tools = [{ name: "search", description: "Searches.", inputSchema: { type: "object" as const } }];
    const question = { role: "user" as const, text: "?" };
    const reply = await run.models.call({ id: "1", messages: [question], tools });
    expect(reply).toMatchObject({ status: "complete", toolCalls: [{ name: "search", input: '{"query":"a"}' }] });
    const call = reply.toolCalls[0]!;
    const messages = [
      question,
      { ...reply, role: "assistant" as const },
      { role: "tool" as const, call, text: "found" },
    ];
    await run.models.call({ id: "2", messages, tools });
    expect(run.mock.requests[1]!.body.messages.slice(1)).toMatchObject([
      { tool_calls: [{ id: call.id, function: { arguments: '{"query":"a"}' } }] },
      { role: "tool", tool_call_id: call.id, content: "found" },
    ]);
  });
});
