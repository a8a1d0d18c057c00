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

  /** Takes or renews the Lease. If that worked, gives a time no later than any from which another replica counts. */
  async function claim(): Promise<{ sentMs: number } | "another's" | undefined> {
    const lease = await unless([404], kube.get<Lease>(path));
    if (lease?.spec.holderIdentity && lease.spec.holderIdentity !== identity) {
      const version = lease.metadata.resourceVersion;
      if (version !== seen.version) seen = { version, atMs: performance.now() };
      if (performance.now() - seen.atMs < durationMs) return "another's";
    }
    const sentMs = performance.now();
    return (await unless([409], hold(lease, identity))) && { sentMs };
  }

  let held = await claim().catch(warn);
  while (typeof held !== "object") {
    await pause(durationMs / 24, signal);
    if (signal.aborted) return undefined;
    held = await claim().catch(warn);
  }
  log.info({ identity }, "leading");

  const release = new AbortController();
  function lose(): void {
    release.abort();
    clearTimeout(deadline);
    election.lost();
  }
  const loseAfter = (sentMs: number): NodeJS.Timeout =>
    setTimeout(lose, Math.max(0, sentMs + (durationMs * 3) / 4 - performance.now()));
  let deadline = loseAfter(held.sentMs);
  async function renew(): Promise<void> {
    for (;;) {
      await pause(durationMs / 6, release.signal);
      if (release.signal.aborted) return;
      const renewed = await claim().catch(warn);
      if (!renewed || release.signal.aborted) continue;
      if (renewed === "another's") return lose();
      clearTimeout(deadline);
      deadline = loseAfter(renewed.sentMs);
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
