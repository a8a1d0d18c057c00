import { followEvents, isFinished, limits, parseInput, Phase, Run, RunEvent, RunPage, RunSpec } from "@runassay/core";
import { pause, sha256Hex } from "@runassay/mesh";
import { streamSSE } from "hono/streaming";
import * as z from "zod";
import { submittedCredentials } from "../provider-env.ts";
import { readJson } from "./body.ts";
import { defineRoute, type RouteCall } from "./route.ts";

export const RunReply = Run.meta({ id: "Run" });

const Wait = z.coerce
  .number()
  .min(0)
  .optional()
  .describe(`Hold the answer for up to this many seconds, and at most ${limits.waitSeconds}.`);
const Sequence = z.coerce
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);

const Filter = z.strictObject({
  kind: z.string().optional(),
  phase: Phase.optional(),
  limit: z.coerce.number().int().min(1).max(limits.listPageRuns).optional(),
  cursor: z.string().optional().describe("The nextCursor of the page before."),
});

const feedPollMs = 500;

/** Well inside the 60 s that proxies let a connection idle. */
const heartbeatMs = 15_000;

async function streamEvents({ api, http, param, signal }: RouteCall<unknown>, after: number): Promise<Response> {
  await api.getRun(param("id"));
  http.header("X-Accel-Buffering", "no");
  return streamSSE(http, async (stream) => {
    const heartbeat = setInterval(() => void stream.write(":\n\n"), heartbeatMs);
    try {
      for await (const event of followEvents(api, param("id"), { after, signal })) {
        await stream.writeSSE({ id: String(event.sequence), data: JSON.stringify(event) });
      }
    } catch {
      // The stream just ends, and the client resumes it from its last id.
    } finally {
      clearInterval(heartbeat);
    }
  });
}

export const runRoutes = [
  defineRoute({
    method: "post",
    path: "/v1/runs",
    operationId: "submitRun",
    summary: "Submit a run. The body is a Run's spec.",
    query: z.strictObject({ wait: Wait }),
    headers: z.object({
      "Idempotency-Key": z.string().optional().describe("The same key and spec give the same run again."),
    }),
    body: RunSpec.meta({ id: "RunSpec" }),
    reply: RunReply,
    alsoAnswers: { 202: "The run is stored, and not yet finished." },
    async handle({ api, http, query, signal }) {
      const spec = parseInput(RunSpec, await readJson(http.req.raw), "spec");
      const run = await api.submit(spec, {
        idempotencyKey: http.req.header("idempotency-key"),
        credentials: submittedCredentials(spec, http.req.raw.headers),
        waitSeconds: query.wait,
        signal,
      });
      return http.json(run, isFinished(run.phase) ? 200 : 202, { location: `/v1/runs/${run.id}` });
    },
  }),
  defineRoute({
    method: "get",
    path: "/v1/runs",
    operationId: "listRuns",
    summary: "List runs, newest first.",
    query: Filter,
    reply: RunPage,
    handle: ({ api, query }) => api.listRuns(query),
  }),
  defineRoute({
    method: "get",
    path: "/v1/feed",
    operationId: "watchRuns",
    summary: "List runs as soon as the list differs from the one last seen.",
    query: Filter.extend({ seen: z.string().optional().describe("The version of the last answer."), wait: Wait }),
    reply: RunPage.extend({ version: z.string() }),
    async handle({ api, edge: { stopping }, query: { seen, wait = 0, ...filter }, signal }) {
      const deadline = Date.now() + 1000 * Math.min(wait, limits.waitSeconds);
      for (; ; await pause(feedPollMs, signal)) {
        const page = await api.listRuns(filter);
        const version = sha256Hex(JSON.stringify(page)).slice(0, 16);
        const over = Date.now() >= deadline || signal.aborted || stopping.aborted;
        if (over || version !== seen) return { ...page, version };
      }
    },
  }),
  defineRoute({
    method: "get",
    path: "/v1/runs/{id}",
    operationId: "getRun",
    summary: "Read a run, or wait for it to finish.",
    query: z.strictObject({ wait: Wait }),
    reply: RunReply,
    handle: ({ api, param, query, signal }) => api.getRun(param("id"), { waitSeconds: query.wait, signal }),
  }),
  defineRoute({
    method: "post",
    path: "/v1/runs/{id}/cancel",
    operationId: "cancelRun",
    summary: "Cancel a run. A finished run stays as it is.",
    reply: RunReply,
    handle: ({ api, param }) => api.cancelRun(param("id")),
  }),
  defineRoute({
    method: "get",
    path: "/v1/runs/{id}/events",
    operationId: "listEvents",
    summary: "Read a run's events. With Accept: text/event-stream, follow them to its end.",
    query: z.strictObject({ after: Sequence.optional().describe("The last sequence already seen."), wait: Wait }),
    reply: z.strictObject({ events: z.array(RunEvent) }),
    async handle(call) {
      const { api, http, param, query, signal } = call;
      if (!http.req.header("accept")?.includes("text/event-stream")) {
        return { events: await api.listEvents(param("id"), { after: query.after, waitSeconds: query.wait, signal }) };
      }
      return streamEvents(
        call,
        parseInput(Sequence, http.req.header("last-event-id") ?? query.after ?? 0, "Last-Event-ID"),
      );
    },
  }),
];
