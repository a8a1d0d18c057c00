import { RunassayError, type ErrorCode, type Run } from "@runassay/core";
import { inSpan, trustedJson, type Oversight, type Runs } from "@runassay/mesh";
import type { Kube } from "../kube/client.ts";
import type { Metadata } from "../kube/objects.ts";
import type { Cause } from "../pools/causes.ts";
import { traceAnnotation, workOf, type RunResource } from "../resources/run.ts";
import { resolveWork } from "./inputs.ts";
import { refused, type RunView } from "./status.ts";

export interface Orchestrator {
  runs: Runs;
  oversight: Oversight;
}

export interface Tenancy {
  /** The tenant of each namespace that is watched. */
  tenants: ReadonlyMap<string, string>;
  /** The operator's own namespace. It also shows the runs of tenants that have none. */
  home: string;
}

export const keyPrefix = "kubernetes:";

/** The idempotency key, by which a crash after the submission leads to the same run. */
export function keyOf({ namespace, uid }: Metadata): string {
  return `${keyPrefix}${namespace}:${uid}`;
}

export interface Sighting {
  run: RunView;
  /** Why the run was not admitted this time. */
  deferred?: Cause;
}

type Deps = Orchestrator &
  Tenancy & {
    kube: Kube;
    signal: AbortSignal;
    /** How long an admission waits for its run to end. */
    waitSeconds: number;
  };

/** Trying again would not help. Any other error is the installation's, and must not cost a Run. */
const refusals = new Set<ErrorCode>([
  "INVALID_INPUT",
  "MODEL_KEY_REQUIRED",
  "TOO_LARGE",
  "QUOTA_EXCEEDED",
  "NOT_FOUND",
  "CONFLICT",
]);
const isRefusal = (error: unknown): boolean => error instanceof RunassayError && refusals.has(error.code);

async function submit(resource: RunResource, tenant: string, deps: Deps): Promise<Run> {
  const { kube, runs, waitSeconds, signal } = deps;
  const { metadata } = resource;
  const specJson = JSON.stringify(await resolveWork(kube, resource));
  const span = {
    traceparent: metadata.annotations?.[traceAnnotation],
    attributes: { "k8s.namespace.name": metadata.namespace, "runassay.resource": metadata.name },
  };
  const request = { tenant, specJson, idempotencyKey: keyOf(metadata), waitSeconds };
  return trustedJson<Run>((await inSpan("admit Run", span, () => runs.submit(request, { signal }))).runJson);
}

async function submitOrRead(resource: RunResource, kind: string, deps: Deps): Promise<RunView> {
  const { runs, oversight, tenants, home, signal } = deps;
  const { metadata, spec, status } = resource;
  const foreign = spec.mirror?.tenant;
  if (foreign && (metadata.namespace !== home || [...tenants.values()].includes(foreign))) {
    return refused(kind, {
      code: "FORBIDDEN",
      message: `This namespace cannot show the runs of the tenant ${foreign}.`,
    });
  }
  const tenant = foreign ?? tenants.get(metadata.namespace) ?? "";
  const cancel = spec.cancel || (metadata.deletionTimestamp && !spec.mirror);
  /** The run of an earlier submission, whose status was lost. */
  const earlier = async (): Promise<string | undefined> =>
    (await oversight.find({ tenant, idempotencyKey: keyOf(metadata) }, { signal })).runId;
  let runId = spec.mirror?.runId ?? status?.runId;
  if (runId === undefined && !cancel) {
    try {
      return await submit(resource, tenant, deps);
    } catch (error) {
      // What was admitted once can be refused now: a ConfigMap has changed, or an upgrade brought another default.
      runId = isRefusal(error) ? await earlier() : undefined;
      if (!runId) throw error;
    }
  }
  runId ??= await earlier();
  if (runId === undefined) {
    return { kind, phase: "Cancelled", verdict: "NOT_RUN", summary: "Cancelled before it began.", findings: [] };
  }
  const run = trustedJson<Run>((await runs[cancel ? "cancel" : "get"]({ tenant, runId }, { signal })).runJson);
  return foreign ? { ...run, summary: "", findings: [] } : run;
}

/** Finds the Run's run, submitting or cancelling it as the resource asks. */
export async function sight(resource: RunResource, deps: Deps): Promise<Sighting> {
  const kind = resource.status?.kind ?? Object.keys(workOf(resource))[0] ?? "";
  try {
    return { run: await submitOrRead(resource, kind, deps) };
  } catch (error) {
    if (!(error instanceof RunassayError)) throw error;
    const cause = { code: error.code, message: error.message };
    if (isRefusal(error)) return { run: { ...refused(kind, cause), id: resource.status?.runId } };
    if (resource.status?.runId) throw error;
    return {
      run: { kind, phase: "Queued", verdict: null, summary: "Not admitted yet.", findings: [] },
      deferred: cause,
    };
  }
}
