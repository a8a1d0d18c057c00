import type { HttpBindings } from "@hono/node-server";
import type { Log } from "@runassay/mesh";
import type { Context } from "hono";
import type { Throttle } from "./door/throttle.ts";
import type { ToolMetrics } from "./mcp/metrics.ts";
import type { Settings } from "./settings.ts";
import type { Db } from "./tables.ts";
import type { Backend } from "./tenant-api.ts";

/** What every route and tool stands on. */
export interface Edge {
  backend: Backend;
  db: Db;
  settings: Settings;
  log: Log;
  /** Signs what the edge hands out and takes back, such as upload addresses. */
  sessionKey: Uint8Array;
  /** The address that callers use, without a final slash. */
  publicUrl: string;
  /** Whether this is `runassay serve`. */
  local: boolean;
  /** Locally, the id of the bridge's key, which only the data folder's owner can read. */
  bridgeKeyId?: string | undefined;
  /** Aborts when the process is asked to stop, so that held calls can answer. */
  stopping: AbortSignal;
  /** The names of each set's tools. */
  toolsets: Record<string, string[]>;
  throttle: Throttle;
  toolMetrics: ToolMetrics;
}

export interface HttpEnv {
  Bindings: HttpBindings;
}

export type Http = Context<HttpEnv>;
