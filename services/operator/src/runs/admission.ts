import { RunassayError, type Run } from "@runassay/core";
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

async function submitOrRead(resource: RunResource, kind: string, deps: Deps): Promise<RunView> {
  const { kube, runs, oversight, tenants, home, signal } = deps;
  const { metadata, spec, status } = resource;
  const foreign = spec.mirror?.tenant;
  if (foreign && (metadata.namespace !== home || [...tenants.values()].includes(foreign))) {
    throw new RunassayError("FORBIDDEN", `This namespace cannot show the runs of the tenant ${foreign}.`);
  }
  const tenant = foreign ?? tenants.get(metadata.namespace) ?? "";
  const idempotencyKey = keyOf(metadata);
  const cancel = spec.cancel || (metadata.deletionTimestamp && !spec.mirror);
  let runId = spec.mirror?.runId ?? status?.runId;
  // An earlier submission may have lost its status. It must be found without inputs that can change.
  if (!runId && (cancel || spec.inputsFrom)) ({ runId } = await oversight.find({ tenant, idempotencyKey }, { signal }));

  if (runId) {
    const run = trustedJson<Run>((await runs[cancel ? "cancel" : "get"]({ tenant, runId }, { signal })).runJson);
    return foreign ? { ...run, summary: "", findings: [] } : run;
  }
  if (cancel)
    return { kind, phase: "Cancelled", verdict: "NOT_RUN", summary: "Cancelled before it began.", findings: [] };
  const specJson = JSON.stringify(await resolveWork(kube, resource));
  const span = {
    traceparent: metadata.annotations?.[traceAnnotation],
    attributes: { "k8s.namespace.name": metadata.namespace, "runassay.resource": metadata.name },
  };
  const request = { tenant, specJson, idempotencyKey, waitSeconds: deps.waitSeconds };
  return trustedJson<Run>((await inSpan("admit Run", span, () => runs.submit(request, { signal }))).runJson);
}

/** Finds the Run's run, submitting or cancelling it as the resource asks. */
export async function sight(resource: RunResource, deps: Deps): Promise<Sighting> {
  const kind = resource.status?.kind ?? Object.keys(workOf(resource))[0] ?? "";
  try {
    return { run: await submitOrRead(resource, kind, deps) };
  } catch (error) {
    if (!(error instanceof RunassayError)) throw error;
    const cause = { code: error.code, message: error.message };
    if (error.httpStatus < 500 && error.httpStatus !== 429) {
      return { run: { ...refused(kind, cause), id: resource.status?.runId } };
    }
    if (resource.status?.runId) throw error;
    return {
      run: { kind, phase: "Queued", verdict: null, summary: "Not admitted yet.", findings: [] },
      deferred: cause,
    };
  }
}
