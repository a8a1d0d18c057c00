import {
  formatBytes,
  hasCode,
  limits,
  parseInput,
  parseJson,
  RunassayError,
  RunSpec,
  type RunSpecInput,
} from "@runassay/core";
import * as z from "zod";

/** These say when a cluster ends the resource, and nothing about the work. */
function withoutResourceFields(spec: unknown): unknown {
  if (typeof spec !== "object" || spec === null || Array.isArray(spec)) return spec;
  return Object.fromEntries(
    Object.entries(spec).filter(([name]) => name !== "ttlSecondsAfterFinished" && name !== "cancel"),
  );
}

const Manifest = z.strictObject(
  {
    apiVersion: z.literal("runassay.dev/v1alpha1"),
    kind: z.literal("Run"),
    metadata: z.looseObject({}).optional(),
    spec: z.preprocess(withoutResourceFields, RunSpec),
    // What `kubectl get -o yaml` adds.
    status: z.unknown().optional(),
  },
  {
    error: ({ code }) =>
      code === "invalid_type" ? "A Run manifest has apiVersion, kind and spec at its top." : undefined,
  },
);

async function valueOf(text: string, file: string): Promise<unknown> {
  try {
    // JSON is YAML too, but reads many times faster as itself.
    if (/^\s*[[{]/.test(text)) return parseJson(text, file);
  } catch (error) {
    if (hasCode(error, "TOO_LARGE")) throw error;
  }
  const { parseYaml } = await import("./yaml.ts");
  const [first, ...more] = parseYaml(text, file).filter((value) => value !== null);
  if (more.length > 0)
    throw new RunassayError("INVALID_INPUT", `${file} holds ${more.length + 1} documents. Give one Run at a time.`);
  return first;
}

/** The spec of a Run manifest, as `kubectl apply` would take it. */
export async function specOfManifest(text: string, file: string): Promise<RunSpecInput> {
  if (text.length > limits.jsonBodyBytes) {
    throw new RunassayError(
      "TOO_LARGE",
      `${file} is over ${formatBytes(limits.specBytes)}. Upload a source as an archive.`,
    );
  }
  return parseInput(Manifest, await valueOf(text, file)).spec;
}
