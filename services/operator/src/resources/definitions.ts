import { kinds } from "@runassay/core";
import * as z from "zod";
import { group, version } from "../kube/objects.ts";
import { EngineSpec, EngineStatus } from "./engine.ts";
import { RunControls, RunStatus } from "./run.ts";
import { toStructural } from "./structural.ts";

interface Rule {
  rule: string;
  message: string;
}

export interface Definition {
  metadata: { name: string };
  [field: string]: unknown;
}

const condition = (type: string, field: string): string => `.status.conditions[?(@.type=="${type}")].${field}`;
const column = (name: string, type: string, jsonPath: string, priority?: number): object => ({
  name,
  type,
  jsonPath,
  priority,
});

function define(kind: string, schema: object, columns: object[]): Definition {
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      names: { kind, plural, singular: kind.toLowerCase(), categories: ["runassay"] },
      scope: "Namespaced",
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [...columns, column("Age", "date", ".metadata.creationTimestamp")],
          schema: { openAPIV3Schema: schema },
        },
      ],
    },
  };
}

function runSpec(blocks: Record<string, { spec: z.ZodType }>): object {
  const properties = { ...toStructural(RunControls).properties };
  const choices = [...Object.keys(blocks), "mirror"];
  const rules: Rule[] = [
    {
      rule: `[${choices.map((name) => `has(self.${name})`).join(", ")}].exists_one(given, given)`,
      message: `needs exactly one of: ${Object.keys(blocks).join(", ")}`,
    },
    {
      rule: "!has(oldSelf.cancel) || !oldSelf.cancel || has(self.cancel) && self.cancel",
      message: "cancel cannot be unset",
    },
    {
      rule: "!has(self.cancel) || !has(self.mirror) || !has(self.mirror.tenant)",
      message: "this run belongs to another tenant, who alone can cancel it",
    },
    ...[...choices, "inputsFrom"].map((name) => ({
      rule: `has(self.${name}) == has(oldSelf.${name}) && (!has(self.${name}) || self.${name} == oldSelf.${name})`,
      message: `${name} cannot be changed; create another Run`,
    })),
  ];
  for (const [name, { spec }] of Object.entries(blocks)) {
    const { required = [], ...block } = toStructural(spec, { wholeMaps: true });
    // Texts and maps may come from a ConfigMap instead.
    const fillable = required.filter((field) => {
      const schema = block.properties?.[field];
      return typeof schema === "object" && (schema.type === "object" || (schema.type === "string" && !schema.enum));
    });
    properties[name] = { ...block, required: required.filter((field) => !fillable.includes(field)) };
    for (const field of fillable) {
      rules.push({
        rule: `!has(self.${name}) || has(self.${name}.${field}) || has(self.inputsFrom)`,
        message: `${name}.${field} is required, inline or through inputsFrom`,
      });
    }
  }
  const description = "The work: exactly one kind's block, which cannot be changed.";
  return { type: "object", description, properties, "x-kubernetes-validations": rules };
}

export function runDefinition(blocks: Record<string, { spec: z.ZodType }> = kinds): Definition {
  const schema = {
    type: "object",
    description: "One piece of work, run by an engine pod, with a signed receipt of its outcome.",
    required: ["spec"],
    properties: {
      spec: runSpec(blocks),
      // It has one writer, so the API server need not record who owns each field.
      status: { ...toStructural(RunStatus.describe("How the run stands.")), "x-kubernetes-map-type": "atomic" },
    },
  };
  return define("Run", schema, [
    column("Kind", "string", ".status.kind"),
    column("Phase", "string", ".status.phase"),
    column("Verdict", "string", ".status.verdict"),
    column("Reason", "string", condition("Finished", "reason")),
    column("Pod", "string", ".status.pod"),
    column("Id", "string", ".status.runId", 1),
    column("Summary", "string", ".status.summary", 1),
  ]);
}

export function engineDefinition(): Definition {
  const specRules: Rule[] = [
    { rule: "self.minPods <= self.maxPods", message: "minPods must not exceed maxPods" },
    {
      rule: "!self.singleUse || self.concurrency == 1",
      message: "a single-use pod takes one run: set concurrency to 1",
    },
    { rule: "!has(self.sandbox) || self.singleUse", message: "a pod with a sandbox must be singleUse" },
  ];
  // The name and a suffix must fit a pod's host name.
  const nameRule = {
    rule: "self.metadata.name.matches('^[a-z0-9-]{1,50}$')",
    message: "the name must be at most 50 letters, digits and hyphens",
  };
  const engine = z.object({
    spec: EngineSpec.meta({ description: "The pods, and how many.", "x-kubernetes-validations": specRules }),
    status: EngineStatus.optional().describe("How the pool stands."),
  });
  const description = "A pool of pods that take the runs of one kind or toolchain.";
  return define("Engine", toStructural(engine.meta({ description, "x-kubernetes-validations": [nameRule] })), [
    column("Desired", "integer", ".status.desired"),
    column("Warm", "integer", ".status.warm"),
    column("Busy", "integer", ".status.busy"),
    column("Queued", "integer", ".status.queued"),
    column("Ready", "string", condition("Ready", "status")),
    column("Reason", "string", condition("Ready", "reason")),
  ]);
}
