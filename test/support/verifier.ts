import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { type SpecInputOf, VerifyResult, VerifySpec } from "@runassay/core";
import { type Content, sha256Hex } from "@runassay/mesh";
import { pino } from "pino";
import type { Job, StateStore } from "../../services/engines/src/job.ts";
import { verify } from "../../services/engines/src/verify/engine.ts";

function stateStore(): StateStore {
  const values = new Map<string, { value: unknown; version: number }>();
  return {
    get: async (key) => values.get(key) ?? { value: undefined, version: 0 },
    async put(key, value) {
      values.set(key, { value, version: (values.get(key)?.version ?? 0) + 1 });
      return true;
    },
  };
}

const bytesOf = async (content: Content) =>
  typeof content === "string" || content instanceof Uint8Array ? Buffer.from(content) : buffer(content);

/** The verify engine with a real sandbox and no services around it. Its runs share one memory. */
export function openVerifier(settings: Partial<Pick<Job, "cacheFolder" | "env" | "host">> = {}) {
  const memory = stateStore();
  return async (input: SpecInputOf<"verify">, host = settings.host) => {
    const artifacts = new Map<string, string>();
    const said: string[] = [];
    const unused = () => {
      throw new Error("The verify engine should not need this here.");
    };
    const job: Job = {
      runId: "run",
      tenant: "default",
      attempt: 1,
      signal: new AbortController().signal,
      log: pino({ level: "silent" }),
      env: process.env,
      // Kept between runs of the suite, so that Go compiles its standard library once.
      cacheFolder: join(tmpdir(), `runassay-test-cache-${process.getuid?.()}`),
      ...settings,
      host,
      credentials: {},
      finishedItems: new Map(),
      checkpoints: stateStore(),
      memory,
      progress: (message) => void said.push(message),
      async artifact(name, mediaType, content) {
        const bytes = await bytesOf(content);
        artifacts.set(name, bytes.toString());
        return { name, mediaType, digest: `sha256:${sha256Hex(bytes)}`, sizeBytes: bytes.length };
      },
      item: unused,
      store: unused,
      read: unused,
      child: unused,
    };
    const conclusion = await verify(VerifySpec.parse(input), job);
    const findings = conclusion.findings ?? [];
    return {
      ...conclusion,
      findings,
      codes: [...new Set(findings.map(({ code }) => code))],
      result: conclusion.result ? VerifyResult.parse(conclusion.result) : undefined,
      artifacts,
      /** One message for each run of the test command, hidden ones included. */
      testRuns: said.filter((message) => /^(Testing|Running the)/.test(message)),
    };
  };
}
