export const group = "runassay.dev";
export const version = "v1alpha1";
export const apiVersion = `${group}/${version}`;

/** What the API server sets on every stored object. Times are strings, as they are on the wire. */
export interface Metadata {
  name: string;
  namespace: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { uid: string }[];
  managedFields?: unknown;
}

export interface KubeObject {
  metadata: Metadata;
}

const roots = {
  runs: `/apis/${apiVersion}`,
  engines: `/apis/${apiVersion}`,
  leases: "/apis/coordination.k8s.io/v1",
  pods: "/api/v1",
  events: "/api/v1",
  secrets: "/api/v1",
  configmaps: "/api/v1",
};

/** The path of a collection, or with a name, of one object. */
export function pathOf(plural: keyof typeof roots, { namespace, name }: { namespace: string; name?: string }): string {
  const collection = `${roots[plural]}/namespaces/${namespace}/${plural}`;
  return name === undefined ? collection : `${collection}/${encodeURIComponent(name)}`;
}
