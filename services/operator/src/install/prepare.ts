import { Label, parseInput } from "@runassay/core";
import { jsonVariable } from "@runassay/mesh";
import * as z from "zod";
import { connectKube, inCluster } from "../kube/client.ts";
import { engineDefinition, runDefinition } from "../resources/definitions.ts";
import { ensureKeys, ensureMesh, secretEditor } from "./secrets.ts";

const Config = z.object({
  RUNASSAY_NAMESPACE: Label,
  RUNASSAY_PREPARE: jsonVariable(
    z.strictObject({
      prefix: z.string(),
      labels: z.record(z.string(), z.string()),
      crds: z.boolean().optional(),
      keys: z.record(z.string(), z.int()).optional(),
      mesh: z.strictObject({ services: z.array(Label), version: z.int(), overlapSeconds: z.int() }).optional(),
    }),
  ),
});

/**
 * What Helm cannot do: upgrade CRDs, and make secrets that are random yet the same at every render.
 * It runs before each install and upgrade, and daily for the certificates.
 */
export async function main(): Promise<void> {
  const config = parseInput(Config, process.env);
  const { prefix, labels, crds, keys, mesh } = config.RUNASSAY_PREPARE;
  const kube = connectKube(inCluster());
  for (const definition of crds ? [runDefinition(), engineDefinition()] : []) {
    await kube.apply(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${definition.metadata.name}`, definition);
  }
  const edit = secretEditor(kube, config.RUNASSAY_NAMESPACE, labels);
  if (keys) await ensureKeys(edit, `${prefix}-keys`, keys);
  if (!mesh) return;
  const rotation = { version: mesh.version, overlapMs: 1000 * mesh.overlapSeconds, nowMs: Date.now() };
  await ensureMesh(edit, prefix, mesh.services, rotation);
}
