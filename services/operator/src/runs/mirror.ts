import { repeat, type Log, type Oversight } from "@runassay/mesh";
import { unless, type Kube } from "../kube/client.ts";
import { apiVersion, group, pathOf } from "../kube/objects.ts";
import { keyPrefix, type Tenancy } from "./admission.ts";

export interface MirrorOptions extends Tenancy {
  kube: Kube;
  oversight: Oversight;
  perSecond: number;
  ttlSeconds: number;
  log: Log;
  signal: AbortSignal;
}

/** A run that has found no turn within this time is never shown. */
const withinSeconds = 30;

/** Shows runs from MCP and REST as Run resources, at best effort and a bounded rate, so that they cannot fill etcd. */
export function mirrorRuns(options: MirrorOptions): AsyncDisposable {
  const { kube, oversight, tenants, home, perSecond, ttlSeconds, log, signal } = options;
  const namespaces = new Map([...tenants].map(([namespace, tenant]) => [tenant, namespace]));
  let shown = new Set<string>();

  async function mirror(): Promise<void> {
    const request = { withinSeconds, exceptKeyPrefix: keyPrefix, limit: perSecond * withinSeconds };
    const { runs } = await oversight.listRecent(request, { signal });
    shown = shown.intersection(new Set(runs.map(({ runId }) => runId)));
    for (const { tenant, runId } of runs.filter((run) => !shown.has(run.runId)).slice(0, perSecond)) {
      shown.add(runId);
      const namespace = namespaces.get(tenant);
      const resource = {
        apiVersion,
        kind: "Run",
        metadata: { name: runId.toLowerCase().replaceAll("_", "-"), labels: { [`${group}/tenant`]: tenant } },
        spec: { mirror: { runId, tenant: namespace ? undefined : tenant }, ttlSecondsAfterFinished: ttlSeconds },
      };
      // A namespace that is gone, or at its quota, costs only its own tenant's.
      await unless([409], kube.create(pathOf("runs", { namespace: namespace ?? home }), resource)).catch(
        (error: unknown) => log.warn({ tenant, cause: String(error) }, "could not show a run as a Run"),
      );
    }
  }
  return repeat(mirror, { everyMs: 1000, log, signal });
}
