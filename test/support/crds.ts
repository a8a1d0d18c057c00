import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { repository } from "./folders.ts";

/** Kubernetes would drop a field that the schema doesn't name, so here it is refused. */
function closed(_key: unknown, node: any) {
  const isOpen = node?.type !== "object" || !node.properties || node["x-kubernetes-preserve-unknown-fields"];
  return isOpen ? node : { additionalProperties: false, ...node };
}

/** A generated CRD's schema, without the rules that only an API server can run. */
export function resourceSchema(plural: "runs" | "engines") {
  const crd = parse(readFileSync(join(repository, `crds/${plural}.runassay.dev.yaml`), "utf8"), closed);
  const [{ name, schema }] = crd.spec.versions;
  const identity = {
    apiVersion: { enum: [`${crd.spec.group}/${name}`] },
    kind: { enum: [crd.spec.names.kind] },
    metadata: { type: "object" },
  };
  const properties = { ...schema.openAPIV3Schema.properties, ...identity };
  return z.fromJSONSchema({ ...schema.openAPIV3Schema, properties }, { defaultTarget: "openapi-3.0" });
}
