import type { V1Container, V1HostAlias, V1PodSpec, V1Volume, V1VolumeMount } from "@kubernetes/client-node";
import { canonicalJson, sha256Hex } from "@runassay/mesh";
import * as z from "zod";
import { apiVersion, group } from "../kube/objects.ts";
import type { EngineResource } from "../resources/engine.ts";

export const podLabels = {
  engine: `${group}/engine`,
  network: `${group}/network`,
  template: `${group}/template`,
  /** Set before the orchestrator is told, so that a retirement once begun is finished by any operator. */
  retiring: `${group}/retiring`,
};

const Strings = z.record(z.string(), z.string());

/** What the chart sets for the pods of every Engine. */
export const PodSettings = z.strictObject({
  labels: Strings,
  env: Strings,
  serviceAccountName: z.string(),
  /** A Secret whose `ca.crt` vouches for the services. */
  trustSecret: z.string(),
  /** The Services that engines call. Sealed pods have no DNS, and get these in their hosts file. */
  hosts: z.array(z.string()),
  imagePullPolicy: z.string(),
  imagePullSecrets: z.array(z.object({ name: z.string() })),
});
export type PodSettings = z.output<typeof PodSettings>;

export interface PodTemplate {
  hash: string;
  named(name: string): object;
}

const user = 1000;
const variables = (env: Record<string, string | undefined> = {}): V1Container["env"] =>
  Object.entries(env)
    .filter(([, value]) => value !== undefined)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, value]) => ({ name, value }));
const mount = (name: string, mountPath: string, readOnly = false): V1VolumeMount => ({ name, mountPath, readOnly });

function quantities(resources: EngineResource["spec"]["resources"]): V1Container["resources"] {
  const texts = (amounts: Record<string, string | number> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, String(amount)]));
  return { requests: texts(resources?.requests), limits: texts(resources?.limits) };
}

function containers({ metadata, spec }: EngineResource, settings: PodSettings): V1Container[] {
  const common = {
    imagePullPolicy: settings.imagePullPolicy,
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
  const mounts = [
    mount("tmp", "/tmp"),
    mount("token", "/var/run/runassay", true),
    mount("trust", "/etc/runassay/tls", true),
  ];
  const agent = {
    ...common,
    name: "agent",
    image: spec.image,
    command: ["runassay", "service", "engine"],
    env: variables({
      ...settings.env,
      ...spec.env,
      HOME: "/tmp",
      RUNASSAY_POOL: metadata.name,
      RUNASSAY_CONCURRENCY: String(spec.concurrency),
      RUNASSAY_RUNTIME_CLASS: spec.runtimeClassName,
      RUNASSAY_SANDBOX: spec.sandbox && "pod",
      RUNASSAY_SANDBOX_IMAGE: spec.sandbox?.image,
    }),
    resources: quantities(spec.resources),
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: mounts,
  };
  if (!spec.sandbox) return [agent];
  const work = mount("work", "/sandbox");
  mounts.push(work, mount("control", "/runassay"));
  const sandbox = {
    ...common,
    name: "sandbox",
    image: spec.sandbox.image,
    command: ["sh", "-c", "trap exit TERM; mkfifo /sandbox/boot && . /sandbox/boot"],
    env: variables(spec.sandbox.env),
    resources: quantities(spec.sandbox.resources),
    volumeMounts: [work, mount("control", "/runassay", true), mount("sandbox-tmp", "/tmp")],
  };
  // The kubelet starts them in order, so the agent seldom has to wait for the sandbox.
  return [sandbox, agent];
}

function volumes({ spec }: EngineResource, settings: PodSettings): V1Volume[] {
  const scratch = spec.sandbox ? ["tmp", "work", "control", "sandbox-tmp"] : ["tmp"];
  const serviceAccountToken = { audience: "runassay", path: "token", expirationSeconds: 3600 };
  return [
    ...scratch.map((name) => ({ name, emptyDir: { sizeLimit: spec.scratchSize } })),
    { name: "token", projected: { sources: [{ serviceAccountToken }] } },
    { name: "trust", secret: { secretName: settings.trustSecret, items: [{ key: "ca.crt", path: "ca.crt" }] } },
  ];
}

/** The pods of an Engine. The hash covers all that is in a pod, and nothing about their number. */
export function podTemplate(engine: EngineResource, settings: PodSettings, hostAliases: V1HostAlias[]): PodTemplate {
  const { name: pool, uid } = engine.metadata;
  const { network, runtimeClassName, priorityClassName, nodeSelector, tolerations, affinity } = engine.spec;
  const spec: V1PodSpec = {
    restartPolicy: "Never",
    terminationGracePeriodSeconds: 10,
    serviceAccountName: settings.serviceAccountName,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    imagePullSecrets: settings.imagePullSecrets,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: user,
      runAsGroup: user,
      fsGroup: user,
      seccompProfile: { type: "RuntimeDefault" },
    },
    hostAliases,
    // A resolver that forwards would be a way out.
    ...(network === "sealed" && { dnsPolicy: "None", dnsConfig: { nameservers: ["127.0.0.1"] } }),
    runtimeClassName,
    priorityClassName,
    nodeSelector,
    tolerations,
    affinity,
    containers: containers(engine, settings),
    volumes: volumes(engine, settings),
  };
  const labels = { ...settings.labels, [podLabels.engine]: pool, [podLabels.network]: network };
  const hash = sha256Hex(canonicalJson({ uid, labels, spec })).slice(0, 16);
  const metadata = {
    labels: { ...labels, [podLabels.template]: hash },
    annotations: {
      "kubectl.kubernetes.io/default-container": "agent",
      // Otherwise a warm pod's emptyDir keeps its node from ever being scaled down. A run resumes elsewhere.
      "cluster-autoscaler.kubernetes.io/safe-to-evict": "true",
    },
    ownerReferences: [{ apiVersion, kind: "Engine", name: pool, uid, controller: true }],
  };
  return { hash, named: (name) => ({ metadata: { ...metadata, name }, spec }) };
}
