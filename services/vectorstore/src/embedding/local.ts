import { fork, type ChildProcess, type ForkOptions } from "node:child_process";
import { availableParallelism } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import { messageOf, RunassayError } from "@runassay/core";
import { packagePath } from "@runassay/mesh";
import type { Embedder } from "./embedder.ts";
import { ensureRuntime } from "./runtime.ts";

export interface LocalModel {
  /** A name on Hugging Face, or the absolute path of a folder. */
  model: string;
  cacheFolder: string;
  env: NodeJS.ProcessEnv;
  announce: (message: string) => void;
}

interface Wanted {
  text: string;
  signal: AbortSignal;
  result: PromiseWithResolvers<Float32Array>;
}

interface Answer {
  vector?: Float32Array;
  error?: string;
  downloaded?: number;
}

const mostProcesses = 4;
/** Another process pays for its start only with this many texts waiting for it. */
const textsForAnother = 64;

/** Runs the model in child processes, so that it neither blocks this one nor writes to its standard output. */
export function localEmbedder({ model, cacheFolder, env, announce }: LocalModel): Embedder {
  const waiting: Wanted[] = [];
  const disposed = new AbortController();
  /** The process that stays, between two spells of work. */
  let resting: ChildProcess | undefined;
  const working = new Set<Promise<void>>();

  async function start(): Promise<ChildProcess> {
    const args = [await ensureRuntime(cacheFolder, announce, disposed.signal), join(cacheFolder, "models"), model];
    const options: ForkOptions = {
      env,
      execArgv: [],
      stdio: "ignore",
      serialization: "advanced",
      signal: disposed.signal,
    };
    return fork(packagePath("services/vectorstore/assets/embed.mjs"), args, options).on("error", () => undefined);
  }

  function ask(child: ChildProcess, text: string): Promise<Float32Array> {
    const { promise, resolve, reject } = Promise.withResolvers<Float32Array>();
    const ended = (): void => reject(new Error("its process ended"));
    function heard({ vector, error, downloaded }: Answer): void {
      if (vector) resolve(vector);
      else if (error !== undefined) reject(new Error(error));
      else announce(`Loading ${model}: ${downloaded}%`);
    }
    child
      .on("message", heard)
      .once("disconnect", ended)
      .send(text, (error) => error && ended());
    return promise.finally(() => child.off("message", heard).off("disconnect", ended));
  }

  async function work(): Promise<void> {
    let child = resting?.connected ? resting : undefined;
    resting = undefined;
    let wanted: Wanted | undefined;
    try {
      child ??= await start();
      while ((wanted = waiting.shift())) {
        if (wanted.signal.aborted) wanted.result.reject(wanted.signal.reason);
        else wanted.result.resolve(await ask(child, wanted.text));
        // Only now is the model surely on disk, so that no two processes download it.
        if (working.size < Math.min(availableParallelism(), mostProcesses, waiting.length / textsForAnother)) hire();
      }
      if (resting) child.kill();
      else resting = child;
    } catch (cause) {
      child?.kill();
      const reason = messageOf(cause).trim().slice(0, 600);
      const remedy =
        "Set RUNASSAY_EMBEDDING_MODEL to a folder that holds the model, or RUNASSAY_EMBEDDINGS to openai, azure or none.";
      const error = new RunassayError(
        "UNAVAILABLE",
        `The embedding model ${model} could not be run: ${reason}\n${remedy}`,
        { cause },
      );
      for (const left of [wanted, ...waiting.splice(0)]) left?.result.reject(error);
    }
  }

  function hire(): void {
    const spell = work().finally(() => {
      working.delete(spell);
      if (waiting.length > 0 && working.size === 0) hire();
    });
    working.add(spell);
  }

  return {
    // The same model is the same by name and in a folder.
    model: `local:${isAbsolute(model) ? basename(model) : model.replace(/^Xenova\//, "")}`,
    embed(texts, purpose, signal = disposed.signal) {
      const all = texts.map((text) => ({ text, signal, result: Promise.withResolvers<Float32Array>() }));
      for (const wanted of all) waiting[purpose === "query" ? "unshift" : "push"](wanted);
      if (working.size === 0) hire();
      return Promise.all(all.map(({ result }) => result.promise));
    },
    async [Symbol.asyncDispose]() {
      disposed.abort();
      await Promise.all(working);
    },
  };
}
