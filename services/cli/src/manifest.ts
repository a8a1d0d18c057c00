import { formatBytes, limits, parseInput, RunassayError, RunSpec, type RunSpecInput } from "@runassay/core";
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

async function parseYaml(text: string, file: string): Promise<unknown> {
  // The package is CommonJS, so in the bundle a dynamic import of it has only a default.
  const { parseAllDocuments } = (await import("yaml")).default;
  let values: unknown[];
  try {
    values = parseAllDocuments(text).map((document) => {
      if (document.errors[0]) throw document.errors[0];
      return document.toJS();
    });
  } catch (cause) {
    throw new RunassayError(
      "INVALID_INPUT",
      `${file} is not valid YAML or JSON: ${cause instanceof Error ? cause.message : ""}`,
    );
  }
  const [first, ...more] = values.filter((value) => value !== null);
  if (more.length > 0)
    throw new RunassayError("INVALID_INPUT", `${file} holds ${more.length + 1} documents. Give one Run at a time.`);
  return first;
}

/** The spec of a Run manifest, as `kubectl apply` would take it. */
export async function specOfManifest(text: string, file: string): Promise<RunSpecInput> {
  if (text.length > 2 * limits.specBytes) {
    throw new RunassayError(
      "TOO_LARGE",
      `${file} is over ${formatBytes(limits.specBytes)}. Upload a source as an archive.`,
    );
  }
  let value: unknown;
  try {
    // JSON is YAML too, but reads many times faster as itself.
    value = JSON.parse(text);
  } catch {
    value = await parseYaml(text, file);
  }
  return parseInput(Manifest, value).spec;
}
