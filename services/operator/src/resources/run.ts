import { isFinished, Label, Phase, TreePath, Verdict } from "@runassay/core";
import * as z from "zod";
import { group, type KubeObject } from "../kube/objects.ts";
import { statusFields } from "../kube/status.ts";

const Key = z.string().min(1).max(253);

const InputFrom = z.object({
  field: z
    .string()
    .max(255)
    .regex(/^[a-z][a-zA-Z0-9]*(\.[a-z][a-zA-Z0-9]*)*$/)
    .describe("The field of the kind's block to fill, such as patch or source.files."),
  configMap: Key.regex(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/).describe("A ConfigMap in the Run's namespace."),
  key: Key.optional().describe("Fill the field with this key's text. Otherwise it gets a map of every key."),
  items: z
    .array(z.object({ key: Key.describe("A key."), path: TreePath.describe("Its name in the map.") }))
    .max(1000)
    .optional()
    .describe("Other names for keys of the map, such as paths with slashes."),
});
export type InputFrom = z.output<typeof InputFrom>;

/** What a Run's spec holds beside its kind's block. */
export const RunControls = z.object({
  inputsFrom: z.array(InputFrom).max(16).optional().describe("Fields of the kind's block that come from ConfigMaps."),
  mirror: z
    .object({
      runId: z.string().max(64).describe("The run's id."),
      tenant: Label.optional().describe("Its tenant, if that has no namespace. Such a Run shows only the outcome."),
    })
    .optional()
    .describe("In place of a kind's block: shows a run that was submitted over MCP or REST."),
  cancel: z.boolean().optional().describe("Set it to cancel the run. It cannot be unset."),
  ttlSecondsAfterFinished: z
    .int()
    .min(0)
    .max(2 ** 31 - 1)
    .default(86_400)
    .describe("When to delete this resource. The run's record, artifacts and receipt stay."),
});

export const RunStatus = z.object({
  runId: z.string().optional().describe("The run's id, for the command line, REST and MCP."),
  kind: z.string().optional().describe("The kind of work."),
  phase: Phase.optional(),
  verdict: Verdict.optional(),
  summary: z.string().optional().describe("The outcome in a sentence."),
  findings: z
    .array(
      z.object({
        code: z.string().describe("A stable code."),
        message: z.string().describe("What was seen, and what to do."),
      }),
    )
    .optional()
    .describe("The first ten findings. The run's record has them all."),
  pod: z.string().optional().describe("The engine pod that took the run last."),
  attempt: z.int().optional().describe("How many times an engine has taken the run."),
  lastInterruption: z
    .object({
      pod: z.string().describe("The pod that was lost."),
      reason: z.string().describe("Why, as one CamelCase word."),
      message: z.string().describe("Why, as a sentence."),
    })
    .optional()
    .describe("Why the run last had to go back to the queue."),
  ...statusFields,
});
export type RunStatus = z.output<typeof RunStatus>;

export interface RunResource extends KubeObject {
  spec: z.output<typeof RunControls> & Record<string, unknown>;
  status?: RunStatus;
}

/** A W3C traceparent under this annotation makes the run part of that trace. */
export const traceAnnotation = `${group}/traceparent`;

export const hasFinished = ({ status }: RunResource): boolean => isFinished(status?.phase ?? "Queued");

/** The part of a Run's spec that the orchestrator takes: its kind's block. */
export function workOf({ spec }: RunResource): Record<string, unknown> {
  return Object.fromEntries(Object.entries(spec).filter(([field]) => !Object.hasOwn(RunControls.shape, field)));
}

/** Inputs can be a megabyte, and are needed only until admission. */
export function trimRun(resource: RunResource): void {
  const traceparent = resource.metadata.annotations?.[traceAnnotation];
  resource.metadata.annotations = traceparent ? { [traceAnnotation]: traceparent } : {};
  if (!resource.status?.runId && !hasFinished(resource)) return;
  for (const kind of Object.keys(workOf(resource))) resource.spec[kind] = {};
}
