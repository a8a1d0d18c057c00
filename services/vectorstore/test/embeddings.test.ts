import { expect, it, vi } from "vitest";
import { startEmbeddings, wordVector } from "../../../test/support/embeddings.ts";
import { tempFolder } from "../../../test/support/folders.ts";
import { startMockProvider } from "../../../test/support/mock-provider.ts";
import { openEmbedder, readSettings } from "../src/settings.ts";

const open = (env: NodeJS.ProcessEnv) => openEmbedder(env, () => undefined)!;

it("refuses an overlap as large as the chunk", () => {
  expect(() => readSettings({ RUNASSAY_CHUNK_TOKENS: "100", RUNASSAY_CHUNK_OVERLAP: "100" })).toThrow(
    "RUNASSAY_CHUNK_OVERLAP: must be at most half of RUNASSAY_CHUNK_TOKENS",
  );
});

it("keeps vectors in order across requests, and sends OpenAI's key only to OpenAI's address", async () => {
  await using server = await startEmbeddings();
  const texts = Array.from({ length: 300 }, (_, at) => `text ${at}`);
  const usual = { RUNASSAY_EMBEDDINGS: "openai", OPENAI_API_KEY: "sk-test", OPENAI_BASE_URL: server.url };
  expect(await open(usual).embed(texts, "passage")).toEqual(texts.map((text) => wordVector(text)));
  expect(server.requests[0]).toMatchObject({
    path: "/v1/embeddings",
    model: "text-embedding-3-small",
    headers: { authorization: "Bearer sk-test" },
  });
  await open({ ...usual, ...server.env }).embed(["x"], "query");
  expect(server.requests.at(-1)!.headers.authorization).toBeUndefined();
});

it("calls an Azure deployment by its name", async () => {
  await using server = await startEmbeddings();
  const env = { RUNASSAY_EMBEDDINGS: "azure", RUNASSAY_EMBEDDING_MODEL: "our-own", AZURE_OPENAI_API_KEY: "k" };
  expect(() => open(env)).toThrow("needs AZURE_OPENAI_ENDPOINT");
  await open({ ...env, AZURE_OPENAI_ENDPOINT: `${new URL(server.url).origin}/` }).embed(["x"], "query");
  expect(server.requests).toMatchObject([
    { path: "/openai/deployments/our-own/embeddings?api-version=2024-10-21", headers: { "api-key": "k" } },
  ]);
});

it("takes Azure's v1 interface, by the variables that serve for chat", async () => {
  await using server = await startEmbeddings();
  const env = { RUNASSAY_EMBEDDINGS: "azure", RUNASSAY_EMBEDDING_MODEL: "our-own", AZURE_OPENAI_API_KEY: "k" };
  const AZURE_OPENAI_ENDPOINT = `${new URL(server.url).origin}/openai/v1/`;
  await open({ ...env, AZURE_OPENAI_ENDPOINT, AZURE_OPENAI_API_VERSION: "v1" }).embed(["x"], "query");
  expect(server.requests).toMatchObject([{ path: "/openai/v1/embeddings", model: "our-own" }]);
});

it("sends passages again after a lost connection and a 408, but not when the quota is spent", async () => {
  const answers = [
    new Response("", { status: 408, headers: { "retry-after-ms": "1" } }),
    Response.json({ error: { code: "insufficient_quota", message: "No quota." } }, { status: 429 }),
  ];
  await using server = await startMockProvider(() => answers.shift()!);
  using _fetch = vi.spyOn(globalThis, "fetch").mockRejectedValueOnce(new TypeError("fetch failed"));
  const embedder = open({ RUNASSAY_EMBEDDINGS: "openai", RUNASSAY_EMBEDDING_URL: server.url });
  await expect(embedder.embed(["x"], "passage")).rejects.toThrow("429. No quota.");
  expect(server.requests).toHaveLength(2);
});

it.each([[[]], [[{ embedding: [0, 0] }]], [[{ embedding: [1] }, { embedding: [1] }]]])(
  "refuses the vectors %j",
  async (data) => {
    await using server = await startMockProvider(() => Response.json({ data }));
    const embedder = open({ RUNASSAY_EMBEDDINGS: "openai", RUNASSAY_EMBEDDING_URL: server.url });
    await expect(embedder.embed(["x"], "query")).rejects.toMatchObject({
      code: "UNAVAILABLE",
      message: expect.stringContaining("usable"),
    });
  },
);

it("runs the default model, whose vectors follow meaning and not their neighbours", { timeout: 600_000 }, async () => {
  await using embedder = open({ ...process.env, OPENAI_API_KEY: "changes-nothing" });
  const [car, automobile, soup] = await embedder.embed(["a fast car", "a quick automobile", "onion soup"], "passage");
  const cosine = (other: Float32Array) => car!.reduce((sum, value, at) => sum + value * other[at]!, 0);
  expect([embedder.model, car!.length]).toEqual(["local:all-MiniLM-L6-v2", 384]);
  expect(cosine(automobile!)).toBeGreaterThan(cosine(soup!) + 0.4);
  expect(await embedder.embed(["a fast car"], "query")).toEqual([car]);

  using empty = tempFolder();
  await using missing = open({ ...process.env, RUNASSAY_EMBEDDING_MODEL: empty.path });
  await expect(missing.embed(["x", "y"], "passage")).rejects.toMatchObject({
    code: "UNAVAILABLE",
    message: expect.stringContaining(empty.path),
  });
});
