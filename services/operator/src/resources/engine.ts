import * as z from "zod";
import type { KubeObject } from "../kube/objects.ts";
import { statusFields } from "../kube/status.ts";

const Name = z.string().min(1).max(253);
const Image = z.string().min(1).max(1024);
const Strings = z.record(z.string(), z.string().max(8192));
const Quantities = z.record(z.string(), z.union([z.int(), z.string()]));

const Resources = z.object({
  requests: Quantities.optional().describe("What the scheduler reserves."),
  limits: Quantities.optional().describe("The most that the container may use."),
});

/** Chosen fields, not a pod template: that would outgrow the annotation which kubectl apply writes. */
export const EngineSpec = z.object({
  image: Image.describe("An image that has the runassay command."),
  resources: Resources.optional().describe("CPU and memory of the engine's container."),
  env: Strings.optional().describe("Variables for the engine's container."),
  sandbox: z
    .object({
      image: Image.describe("The toolchain. It needs glibc."),
      resources: Resources.optional().describe("CPU and memory of the sandbox container."),
      env: Strings.optional().describe("Variables for the sandbox container."),
    })
    .optional()
    .describe("A second container, without credentials, for code that is not runassay's."),
  scratchSize: z.string().max(32).default("4Gi").describe("The limit of each writable folder."),
  network: z
    .enum(["sealed", "public"])
    .default("sealed")
    .describe("Beside runassay's own services, sealed pods reach nothing; public ones reach public addresses."),
  singleUse: z.boolean().default(false).describe("Whether a pod ends with its run, and so is replaced ahead of need."),
  concurrency: z.int().min(1).max(1024).default(1).describe("Runs that one pod takes at a time."),
  minPods: z.int().min(0).max(1000).default(0).describe("Pods kept warm. If single-use, beside the busy ones."),
  maxPods: z.int().min(0).max(1000).default(4).describe("The most pods, however long the queue."),
  idleSeconds: z.int().min(0).max(86_400).default(120).describe("How long pods above the need stay."),
  startGraceSeconds: z
    .int()
    .min(0)
    .max(86_400)
    .default(120)
    .describe("How long pods may fail to start before queued runs fail."),
  scheduleGraceSeconds: z
    .int()
    .min(0)
    .max(86_400)
    .default(900)
    .describe("How long a run may wait for room on a node or in a quota."),
  runtimeClassName: Name.optional().describe("A RuntimeClass, such as gVisor's or Kata's."),
  priorityClassName: Name.optional().describe("The pods' PriorityClass."),
  nodeSelector: Strings.optional().describe("Labels that a pod's node must have."),
  tolerations: z.array(z.looseObject({})).max(64).optional().describe("As in a pod."),
  affinity: z.looseObject({}).optional().describe("As in a pod."),
});
export type EngineSpec = z.output<typeof EngineSpec>;

export const EngineStatus = z.object({
  desired: z.int().optional().describe("Pods that the demand calls for."),
  warm: z.int().optional().describe("Running pods that wait for a run."),
  busy: z.int().optional().describe("Pods that hold a run."),
  queued: z.int().optional().describe("Runs that wait for a pod."),
  ...statusFields,
});

export interface EngineResource extends KubeObject {
  spec: EngineSpec;
  status?: z.output<typeof EngineStatus>;
}
