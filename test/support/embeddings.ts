import { crc32 } from "node:zlib";
import { startMockProvider } from "./mock-provider.ts";

/** A vector in which texts that share words are close. */
export function wordVector(text: string, dimension = 384) {
  const vector = new Float32Array(dimension);
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [text]) {
    let state = crc32(word) | 1;
    for (let count = 0; count < 24; count++) {
      state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
      vector[(state >>> 8) % dimension]! += state < 0 ? -1 : 1;
    }
  }
  return vector;
}

type Embed = (text: string) => Float32Array | Promise<Float32Array>;

/** A server that speaks OpenAI's embeddings API. Assign to `embed` to change it, or to `status` to break it. */
export async function startEmbeddings(
  embed: Embed = (text) => wordVector(text),
  options?: Parameters<typeof startMockProvider>[1],
) {
  const provider = await startMockProvider(async ({ body }) => {
    if (server.status !== 200) return Response.json({ error: { message: "It is down." } }, { status: server.status });
    server.texts += body.input.length;
    const vectors: Float32Array[] = await Promise.all(body.input.map(async (text: string) => server.embed(text)));
    const data = vectors.map((vector, index) => ({
      index,
      embedding: Buffer.from(vector.slice().buffer).toString("base64"),
    }));
    return Response.json({ data: data.toReversed() });
  }, options);
  const server = {
    ...provider,
    embed,
    status: 200,
    /** How many texts it has embedded. */
    texts: 0,
    env: { RUNASSAY_EMBEDDINGS: "openai", RUNASSAY_EMBEDDING_URL: provider.url, RUNASSAY_EMBEDDING_MODEL: "words" },
  };
  return server;
}
