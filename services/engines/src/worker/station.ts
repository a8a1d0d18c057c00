import type { KindName, SpecOf } from "@runassay/core";
import type { Blobs, Knowledge, Leases, Log } from "@runassay/mesh";
import type { Engine } from "../job.ts";

/** Engines load when their first run comes, so a process pays only for the kinds that it runs. */
export type Engines = { [Name in KindName]?: () => Promise<Engine<SpecOf<Name>>> };

/** What a worker has at hand, whether its services are in the process or across the network. */
export interface Station {
  /** The pod's name, or the local process's. */
  name: string;
  engines: Engines;
  leases: Leases;
  blobs: Blobs;
  /** Absent where there is no vector store. */
  knowledge?: Pick<Knowledge, "search"> | undefined;
  log: Log;
  env: NodeJS.ProcessEnv;
  cacheFolder?: string;
  /** Aborts when the process is asked to stop. Runs in hand go back to the queue. */
  stopping: AbortSignal;
}
