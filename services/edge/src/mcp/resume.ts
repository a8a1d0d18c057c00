// The 2025-11-25 revision lets a client pick up a broken stream by its last event's id. Ours holds
// all there is to know, so any replica can answer, also after the first has died.
import { RunassayError } from "@runassay/core";
import * as z from "zod";
import { toolWaitSeconds } from "./tool.ts";

const Mark = z.object({ id: z.union([z.string(), z.number()]), runId: z.string(), untilMs: z.number() });

export const resumableRevision = "2025-11-25";

export interface Marker {
  /** Tells the client which run its call now waits for. */
  mark: (runId: string, waitSeconds: number) => void;
  /** Makes the response carry the mark. */
  carry(response: Response): Response;
}

export function markerFor(id: unknown): Marker {
  const marked = Promise.withResolvers<string>();
  return {
    mark(runId, waitSeconds) {
      marked.resolve(JSON.stringify({ id, runId, untilMs: Date.now() + 1000 * waitSeconds }));
    },
    carry(response) {
      if (!response.body || response.headers.get("content-type") !== "text/event-stream") return response;
      const marking = new TransformStream<Uint8Array, Uint8Array>({
        start(stream) {
          marked.promise
            .then((mark) => stream.enqueue(Buffer.from(`id: ${Buffer.from(mark).toString("base64url")}\ndata: \n\n`)))
            // The answer came first, or the caller has left.
            .catch(() => undefined);
        },
      });
      return new Response(response.body.pipeThrough(marking), response);
    },
  };
}

/** The call whose answer the broken stream would have carried. A mark grants nothing: the caller is checked as ever. */
export function resumedCall(lastEventId: string): object {
  try {
    const { id, runId, untilMs } = Mark.parse(JSON.parse(Buffer.from(lastEventId, "base64url").toString()));
    const waitSeconds = Math.min(toolWaitSeconds, Math.max(0, (untilMs - Date.now()) / 1000));
    return { jsonrpc: "2.0", id, method: "tools/call", params: { name: "get_run", arguments: { runId, waitSeconds } } };
  } catch {
    throw new RunassayError("INVALID_INPUT", "Last-Event-ID: is not one that this server gave.");
  }
}
