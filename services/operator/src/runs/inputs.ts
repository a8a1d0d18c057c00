import { RunassayError } from "@runassay/core";
import { unless, type Kube } from "../kube/client.ts";
import { pathOf } from "../kube/objects.ts";
import { workOf, type InputFrom, type RunResource } from "../resources/run.ts";

/** `kubectl apply` of a folder may create the ConfigMap just after the Run. */
const configMapGraceMs = 30_000;

interface ConfigMap {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

function valueOf({ configMap, key, items = [] }: InputFrom, { data = {}, binaryData = {} }: ConfigMap): unknown {
  const refuse = (problem: string): never => {
    throw new RunassayError("INVALID_INPUT", `spec.inputsFrom: the ConfigMap ${configMap} ${problem}`);
  };
  const binary = Object.keys(binaryData).find((name) => key === undefined || name === key);
  if (binary) refuse(`holds ${binary} as binaryData; only UTF-8 text can be an input`);
  for (const wanted of key === undefined ? items.map((item) => item.key) : [key]) {
    if (!Object.hasOwn(data, wanted)) refuse(`has no key ${wanted}; its keys are: ${Object.keys(data).join(", ")}`);
  }
  if (key !== undefined) return data[key];
  const paths = new Map(items.map((item) => [item.key, item.path]));
  return Object.fromEntries(Object.entries(data).map(([name, text]) => [paths.get(name) ?? name, text]));
}

function withField(block: unknown, [name, ...rest]: string[], value: unknown, field: string): unknown {
  if (name === undefined && block === undefined) return value;
  if (name === undefined || (block !== undefined && typeof block !== "object")) {
    throw new RunassayError("INVALID_INPUT", `spec.inputsFrom: ${field} is given twice; remove one`);
  }
  const fields = new Map(Object.entries(block ?? {}));
  return Object.fromEntries(fields.set(name, withField(fields.get(name), rest, value, field)));
}

/** The Run's work, with the fields that come from ConfigMaps of its own namespace filled in. */
export async function resolveWork(kube: Kube, resource: RunResource): Promise<Record<string, unknown>> {
  const { namespace, creationTimestamp } = resource.metadata;
  const work = workOf(resource);
  const [kind = ""] = Object.keys(work);
  for (const input of resource.spec.inputsFrom ?? []) {
    const reading = kube.get<ConfigMap>(pathOf("configmaps", { namespace, name: input.configMap }));
    const found = await unless([404], reading).catch((cause: unknown) => {
      throw new RunassayError("UNAVAILABLE", `spec.inputsFrom: could not read ${input.configMap}: ${String(cause)}`);
    });
    if (!found) {
      const code = Date.now() - Date.parse(creationTimestamp) < configMapGraceMs ? "UNAVAILABLE" : "INVALID_INPUT";
      throw new RunassayError(code, `spec.inputsFrom: the namespace ${namespace} has no ConfigMap ${input.configMap}`);
    }
    work[kind] = withField(work[kind], input.field.split("."), valueOf(input, found), input.field);
  }
  return work;
}
