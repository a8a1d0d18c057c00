import { isFinished, RunassayError, type Item, type Run } from "@runassay/core";
import { putBlob, readBlob, trustedJson, type Content } from "@runassay/mesh";
import type { Lease } from "@runassay/mesh/generated/runassay/v1/leases";
import type { Job, StateStore } from "../job.ts";
import type { Reporter } from "./reporter.ts";
import { persist } from "./retry.ts";
import type { Station } from "./station.ts";

export interface LeasedJob extends Job {
  /** Every item so far, from this attempt and earlier ones. */
  readonly allItems: ReadonlyMap<number, Item>;
}

/** Gives an engine its view of a lease. */
export function leasedJob(station: Station, lease: Lease, reporter: Reporter, signal: AbortSignal): LeasedJob {
  const { leases, blobs } = station;
  const ref = { runId: lease.runId, leaseId: lease.leaseId };
  const finishedItems = new Map(lease.items.map(({ position, itemJson }) => [position, trustedJson<Item>(itemJson)]));
  const allItems = new Map(finishedItems);
  const grantsByDigest = new Map<string, string | undefined>();

  function stateStore(checkpoint: boolean): StateStore {
    return {
      async get(key) {
        const state = await persist(signal, () => leases.getState({ ...ref, checkpoint, key }, { signal }));
        for (const digest of state.digests) grantsByDigest.set(digest, state.grant);
        return {
          value: state.valueJson === undefined ? undefined : JSON.parse(state.valueJson),
          version: state.version,
        };
      },
      async put(key, value, { digests = [], ifVersion } = {}) {
        const request = { ...ref, checkpoint, key, valueJson: JSON.stringify(value), digests, ifVersion };
        return (await persist(signal, () => leases.putState(request, { signal }))).stored;
      },
    };
  }

  function store(content: Content): ReturnType<Job["store"]> {
    const put = (): ReturnType<Job["store"]> => putBlob(blobs, { grant: lease.grant, content }, { signal });
    // A stream cannot be sent twice.
    return typeof content === "string" || content instanceof Uint8Array ? persist(signal, put) : put();
  }

  return {
    runId: lease.runId,
    tenant: lease.tenant,
    attempt: lease.attempt,
    signal,
    log: station.log.child({ run_id: lease.runId }),
    env: station.env,
    cacheFolder: station.cacheFolder,
    host: lease.hostJson === undefined ? undefined : JSON.parse(lease.hostJson),
    credentials: trustedJson(lease.credentialsJson),
    finishedItems,
    allItems,
    checkpoints: stateStore(true),
    memory: stateStore(false),
    progress: (message, counts) => reporter.progress({ message, ...counts }),
    item(position, item) {
      allItems.set(position, item);
      reporter.item(position, item);
    },
    store,
    async artifact(name, mediaType, content) {
      const artifact = { name, mediaType, ...(await store(content)) };
      reporter.artifact(artifact);
      return artifact;
    },
    read: (digest) => readBlob(blobs, { grant: grantsByDigest.get(digest) ?? lease.grant, digest }, { signal }),

    async search(collection, request) {
      const { knowledge } = station;
      if (!knowledge) throw new RunassayError("CONFLICT", "This engine has no vector store to search.");
      const wanted = { grant: lease.grant, collection, requestJson: JSON.stringify(request) };
      return trustedJson((await persist(signal, () => knowledge.search(wanted, { signal }))).json);
    },

    async child(node, kind, spec, unwanted) {
      const either = unwanted ? AbortSignal.any([signal, unwanted]) : signal;
      const request = { ...ref, node, kind, specJson: JSON.stringify(spec) };
      try {
        for (;;) {
          const { runJson, artifacts, grant } = await persist(either, () =>
            leases.runChild(request, { signal: either }),
          );
          const run = trustedJson<Run>(runJson);
          if (!isFinished(run.phase)) continue;
          for (const { digest } of artifacts) grantsByDigest.set(digest, grant);
          return { run, artifacts };
        }
      } catch (error) {
        if (unwanted?.aborted) await persist(signal, () => leases.cancelChild({ ...ref, node }, { signal }));
        throw error;
      }
    },
  };
}
