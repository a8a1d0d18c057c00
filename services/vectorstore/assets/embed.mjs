// A process that embeds one text at a time with transformers.js, so that a vector never depends on its neighbours.
// It gets a text and answers {vector} or {error}; while the model downloads, it sends {downloaded} as a percentage.
import { createRequire } from "node:module";
import { basename, dirname, isAbsolute, join } from "node:path";

const [runtime, models, model] = process.argv.slice(2);

async function load() {
  const { env, pipeline } = createRequire(join(runtime, "package.json"))("@huggingface/transformers");
  const inFolder = isAbsolute(model);
  Object.assign(env, { cacheDir: models, allowLocalModels: true, allowRemoteModels: !inFolder });
  env.localModelPath = inFolder ? dirname(model) : models;
  if (process.env.HF_ENDPOINT) env.remoteHost = process.env.HF_ENDPOINT;
  let shown;
  return pipeline("feature-extraction", inFolder ? basename(model) : model, {
    dtype: "q8",
    // Several of these processes do better than one with several threads.
    session_options: { intraOpNumThreads: 1, interOpNumThreads: 1 },
    progress_callback({ status, file, progress }) {
      const downloaded = 10 * Math.floor(progress / 10);
      if (status !== "progress" || !file.endsWith(".onnx") || downloaded === shown || downloaded === 100) return;
      process.send({ downloaded: (shown = downloaded) });
    },
  });
}

let loading;

async function answer(text) {
  try {
    const extract = await (loading ??= load());
    process.send({ vector: (await extract(text, { pooling: "mean", normalize: true })).data });
  } catch (error) {
    process.send({ error: [error.message, error.cause?.message].filter(Boolean).join(": ") });
  }
}

process.on("message", (text) => void answer(text));
process.on("disconnect", () => process.exit());
process.on("error", () => process.exit());
