import { clip } from "@runassay/core";
import { canonicalJson, type Log } from "@runassay/mesh";
import * as z from "zod";
import { unless, type Kube } from "./client.ts";
import { apiVersion, pathOf, type KubeObject } from "./objects.ts";

const Condition = z.object({
  type: z.string().max(63).describe("What the condition is about."),
  status: z.enum(["True", "False", "Unknown"]).describe("Whether it holds."),
  reason: z.string().max(255).describe("Why, as one CamelCase word."),
  message: z.string().max(4096).describe("Why, as a sentence."),
  lastTransitionTime: z.string().meta({ format: "date-time", description: "When the status last changed." }),
  observedGeneration: z.int().describe("The generation that this was worked out from."),
});
export type Condition = z.output<typeof Condition>;
export type Claim = Omit<Condition, "lastTransitionTime" | "observedGeneration">;

/** The fields that every status has. */
export const statusFields = {
  observedGeneration: z.int().optional().describe("The generation that this status was worked out from."),
  conditions: z
    .array(Condition)
    .max(8)
    .meta({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"] })
    .optional()
    .describe("The resource's state, for kubectl wait."),
};

interface Resource extends KubeObject {
  status?: { conditions?: Condition[] | undefined };
}

export function conditionOf({ status }: Resource, type: string): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** Keeps resources small: whole texts are in the run's record. */
export function shortened(text: string): string {
  return clip(text, 1000);
}

/** A finding's code as a condition's reason: OUT_OF_MEMORY gives OutOfMemory. */
export function reasonOf(code: string): string {
  return code.toLowerCase().replaceAll(/(?:^|_)(.)/g, (_match, first: string) => first.toUpperCase());
}

export interface Reporter {
  /**
   * Stamps the status and its conditions with the resource's generation, and writes it unless it is
   * so already. Says whether it wrote. If the resource changed meanwhile, its watch brings another turn.
   */
  status(resource: Resource, fields: object, claims: Claim[]): Promise<boolean>;
  /** At best effort. */
  event(resource: Resource, type: "Normal" | "Warning", note: { reason: string; message: string }): void;
}

export function createReporter(kube: Kube, kind: "Run" | "Engine", log: Log): Reporter {
  const plural = kind === "Run" ? "runs" : "engines";
  return {
    async status(resource, fields, claims) {
      const { name, resourceVersion, generation: observedGeneration } = resource.metadata;
      const conditions = claims.map((claim) => {
        const before = conditionOf(resource, claim.type);
        const now = new Date().toISOString().replace(/\.\d+/, "");
        const lastTransitionTime = before?.status === claim.status ? before.lastTransitionTime : now;
        return { ...claim, message: shortened(claim.message), lastTransitionTime, observedGeneration };
      });
      const status = { ...fields, observedGeneration, conditions };
      if (canonicalJson(status) === canonicalJson(resource.status)) return false;
      const body = { apiVersion, kind, metadata: { name, resourceVersion }, status };
      return (
        (await unless([404, 409], kube.replace(`${pathOf(plural, resource.metadata)}/status`, body))) !== undefined
      );
    },

    event({ metadata: { name, namespace, uid } }, type, { reason, message }) {
      const now = new Date().toISOString();
      const event = {
        metadata: { generateName: `${name.slice(0, 50).replace(/[.-]+$/, "")}-` },
        involvedObject: { apiVersion, kind, name, namespace, uid },
        source: { component: "runassay-operator" },
        type,
        reason,
        message: shortened(message),
        firstTimestamp: now,
        lastTimestamp: now,
        count: 1,
      };
      kube
        .create(pathOf("events", { namespace }), event)
        .catch((error: unknown) => log.warn({ cause: String(error) }, "could not record an Event"));
    },
  };
}
