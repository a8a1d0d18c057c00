import type {
  Artifact,
  Credentials,
  Item,
  KindName,
  Outcome,
  Progress,
  Run,
  SearchRequest,
  SearchResult,
  SpecInputOf,
} from "@runassay/core";
import type { Content, Log } from "@runassay/mesh";

/** JSON values by key, kept by the orchestrator. A value is at most 4 MiB: store more as a blob. */
export interface StateStore {
  /** `version` is 0 when there is no value. The value's blobs become readable through the job. */
  get(key: string): Promise<{ value: unknown; version: number }>;
  /** `digests` are the blobs that the value refers to. With `ifVersion`, says whether it was stored. */
  put(key: string, value: unknown, options?: { digests?: string[]; ifVersion?: number }): Promise<boolean>;
}

export interface Child {
  run: Run;
  /** Readable through the parent's job. */
  artifacts: Artifact[];
}

/** One attempt at one run: all that an engine can reach. It is the same in a pod and on a laptop. */
export interface Job {
  readonly runId: string;
  readonly tenant: string;
  readonly attempt: number;
  /** Aborts on cancel, time-out, a lost lease and shutdown. End every process that the job started. */
  readonly signal: AbortSignal;
  readonly log: Log;
  /** The worker's variables: a pod's settings, or the environment of the local command. */
  readonly env: NodeJS.ProcessEnv;
  /** The folder for what an engine keeps between runs on this machine. Absent in a pod. */
  readonly cacheFolder: string | undefined;
  /** What a local command chose for this run, such as folders to mount. No network caller can set it. */
  readonly host: unknown;
  /** Keep them in memory, and out of every log, artifact and finding. */
  readonly credentials: Credentials;
  /** Items that earlier attempts finished, by position. */
  readonly finishedItems: ReadonlyMap<number, Item>;
  /** Survives a lost lease, and is dropped when the run ends. */
  readonly checkpoints: StateStore;
  /** Shared by the tenant's runs of this kind: caches and what was learned. Put a format version in the key. */
  readonly memory: StateStore;

  /** Reports are gathered and sent in the background; call these as often as is natural. */
  progress(message: string, counts?: Omit<Progress, "message">): void;
  item(position: number, item: Item): void;
  /** Stores content that the caller can read and the receipt names. `runs logs` prints those under `logs/`. */
  artifact(name: string, mediaType: string, content: Content): Promise<Artifact>;
  /** Stores content without showing it to the caller, to be named in `memory` or `checkpoints`. */
  store(content: Content): Promise<{ digest: string; sizeBytes: number }>;
  /** Reads an input of the run, or a blob that `memory`, `checkpoints` or a child has named. */
  read(digest: string): AsyncIterable<Uint8Array>;
  /** Searches a collection that the run's kind declares. */
  search(collection: string, request: SearchRequest): Promise<SearchResult>;
  /** Runs a child to its end. The same node gives the same child on every attempt. Aborting cancels it. */
  child<Name extends KindName>(node: string, kind: Name, spec: SpecInputOf<Name>, signal?: AbortSignal): Promise<Child>;
}

/** Left out, `phase` follows the items: Succeeded, Partial if some have errors, Failed if all do. */
export type Conclusion = Pick<Outcome, "summary"> & Partial<Outcome>;

/**
 * A kind's logic. Failing checks are a conclusion. A thrown RunassayError fails the run with its
 * code and message; any other error fails it as ENGINE_ERROR, with the cause in the log.
 */
export type Engine<Spec> = (spec: Spec, job: Job) => Promise<Conclusion>;
