import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { defaultTenant, Label, parseInput, RunassayError } from "@runassay/core";
import { jsonVariable } from "@runassay/mesh";
import * as z from "zod";
import type { Embedder } from "./embedding/embedder.ts";
import { localEmbedder } from "./embedding/local.ts";
import { remoteEmbedder } from "./embedding/remote.ts";

const Address = z.url({ protocol: /^https?$/ });

export const Embeddings = z.enum(["local", "openai", "azure", "none"]);

export const RemoteCollection = z.strictObject({
  tenant: Label.default(defaultTenant),
  name: Label,
  url: Address,
  tool: z.string().default("search"),
  queryArgument: z.string().default("query"),
  arguments: z.record(z.string(), z.unknown()).default({}),
  /** The variable that holds the bearer token. */
  tokenVariable: z.string().optional(),
});
export type RemoteCollection = z.output<typeof RemoteCollection>;

const Settings = z
  .object({
    RUNASSAY_EMBEDDINGS: Embeddings.default("local"),
    RUNASSAY_EMBEDDING_MODEL: z.string().optional(),
    RUNASSAY_EMBEDDING_URL: Address.optional(),
    RUNASSAY_EMBEDDING_KEY: z.string().optional(),
    RUNASSAY_MODEL_CACHE: z.string().optional(),
    RUNASSAY_CHUNK_TOKENS: z.coerce.number().int().min(20).max(2000).default(240),
    RUNASSAY_CHUNK_OVERLAP: z.coerce.number().int().min(0).default(30),
    RUNASSAY_REMOTE_COLLECTIONS: jsonVariable(z.array(RemoteCollection)).default([]),
  })
  .refine((settings) => 2 * settings.RUNASSAY_CHUNK_OVERLAP <= settings.RUNASSAY_CHUNK_TOKENS, {
    path: ["RUNASSAY_CHUNK_OVERLAP"],
    message: "must be at most half of RUNASSAY_CHUNK_TOKENS",
  });
type Settings = z.output<typeof Settings>;

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  return parseInput(Settings, Object.fromEntries(Object.entries(env).filter(([, value]) => value)));
}

function required(value: string | undefined, variable: string): string {
  if (value) return value;
  throw new RunassayError("INVALID_INPUT", `RUNASSAY_EMBEDDINGS=azure needs ${variable}.`);
}

/** The embedder that the settings name. A key in the environment never changes the choice. */
export function openEmbedder(env: NodeJS.ProcessEnv, announce: (message: string) => void): Embedder | undefined {
  const settings = readSettings(env);
  const { RUNASSAY_EMBEDDING_MODEL: named, RUNASSAY_EMBEDDING_URL: url, RUNASSAY_EMBEDDING_KEY: key } = settings;
  const under = (base: string, path: string): string =>
    `${parseInput(Address, base, "the embedding address").replace(/\/+$/, "")}/${path}`;
  switch (settings.RUNASSAY_EMBEDDINGS) {
    case "none":
      return undefined;
    case "local": {
      const model = named ?? "Xenova/all-MiniLM-L6-v2";
      const cacheFolder = resolve(
        settings.RUNASSAY_MODEL_CACHE ?? join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "runassay"),
      );
      return localEmbedder({
        model: isAbsolute(model) || model.startsWith(".") ? resolve(model) : model,
        cacheFolder,
        env,
        announce,
      });
    }
    case "openai": {
      const model = named ?? "text-embedding-3-small";
      return remoteEmbedder({
        name: `openai:${model}`,
        url: under(url ?? (env.OPENAI_BASE_URL || "https://api.openai.com/v1"), "embeddings"),
        model,
        // OpenAI's key goes only to the address that it came with.
        key: key ?? (url ? undefined : env.OPENAI_API_KEY),
        keyHeader: "authorization",
      });
    }
    case "azure": {
      const model = required(named, "RUNASSAY_EMBEDDING_MODEL, the deployment's name");
      const version = env.AZURE_OPENAI_API_VERSION || "2024-10-21";
      const dated = `deployments/${encodeURIComponent(model)}/embeddings?api-version=${encodeURIComponent(version)}`;
      const endpoint = required(url ?? env.AZURE_OPENAI_ENDPOINT, "AZURE_OPENAI_ENDPOINT");
      return remoteEmbedder({
        name: `azure:${model}`,
        url: under(endpoint.replace(/\/openai(\/v1)?\/*$/, ""), `openai/${version === "v1" ? "v1/embeddings" : dated}`),
        model,
        key: required(key ?? env.AZURE_OPENAI_API_KEY, "AZURE_OPENAI_API_KEY"),
        keyHeader: "api-key",
      });
    }
  }
}
