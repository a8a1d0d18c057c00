import type { Log } from "@runassay/mesh";
import type { Keys } from "./keys.ts";
import type { Backend } from "./tenant-api.ts";

/** What every route and tool stands on. */
export interface Edge {
  backend: Backend;
  keys: Keys;
  log: Log;
  /** Signs what the edge hands out and takes back, such as upload addresses. */
  sessionKey: Uint8Array;
  /** The address that callers use, without a final slash. */
  publicUrl: string;
  /** Aborts when the process is asked to stop, so that held calls can answer. */
  stopping: AbortSignal;
}
