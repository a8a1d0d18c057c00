import { pause, type Log } from "@runassay/mesh";
import { unless, type Kube } from "./client.ts";
import { pathOf, type KubeObject } from "./objects.ts";

interface Lease extends KubeObject {
  spec: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string };
}

export interface Election {
  /** A client that nothing else uses, so that no backlog of other calls delays a renewal. */
  kube: Kube;
  namespace: string;
  name: string;
  identity: string;
  log: Log;
  /** Called when the lease may have passed to another. Work must end at once. */
  lost(): void;
  durationMs?: number;
}

/**
 * Waits to hold the Lease, then renews it until disposed, which hands it over at once. Gives nothing if
 * the signal aborts first. Expiry is judged by this process's own clock, never by the Lease's times.
 */
export async function becomeLeader(election: Election, signal: AbortSignal): Promise<AsyncDisposable | undefined> {
  const { kube, namespace, name, identity, log, durationMs = 12_000 } = election;
  const path = pathOf("leases", { namespace, name });
  const warn = (error: unknown): void => log.warn({ cause: String(error) }, "could not reach the Lease");
  let seen = { version: "", atMs: 0 };

  function hold(lease: Lease | undefined, holderIdentity: string): Promise<Lease> {
    // A MicroTime has six fractional digits.
    const renewTime = new Date().toISOString().replace("Z", "000Z");
    const spec = { holderIdentity, leaseDurationSeconds: Math.ceil(durationMs / 1000), renewTime };
    if (lease) return kube.replace(path, { ...lease, spec });
    return kube.create(pathOf("leases", { namespace }), { metadata: { name }, spec });
  }

  /** Takes or renews the Lease, and says whether that worked. */
  async function claim(): Promise<boolean> {
    const lease = await unless([404], kube.get<Lease>(path));
    if (lease?.spec.holderIdentity && lease.spec.holderIdentity !== identity) {
      const version = lease.metadata.resourceVersion;
      if (version !== seen.version) seen = { version, atMs: performance.now() };
      if (performance.now() - seen.atMs < durationMs) return false;
    }
    return (await unless([409], hold(lease, identity))) !== undefined;
  }

  while (!(await claim().catch(warn))) {
    await pause(durationMs / 24, signal);
    if (signal.aborted) return undefined;
  }
  log.info({ identity }, "leading");

  const release = new AbortController();
  const deadline = setTimeout(() => election.lost(), (durationMs * 3) / 4);
  async function renew(): Promise<void> {
    for (;;) {
      await pause(durationMs / 6, release.signal);
      if (release.signal.aborted) return;
      if (await claim().catch(warn)) deadline.refresh();
    }
  }
  const renewing = renew();

  async function handOver(): Promise<void> {
    const lease = await kube.get<Lease>(path);
    if (lease.spec.holderIdentity === identity) await hold(lease, "");
  }
  return {
    async [Symbol.asyncDispose]() {
      release.abort();
      await renewing;
      clearTimeout(deadline);
      await handOver().catch(warn);
    },
  };
}
