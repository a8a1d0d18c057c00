import { Outcome, parseInput } from "@runassay/core";
import type { Leases } from "@runassay/mesh";
import { cancelChild, runChild } from "./children.ts";
import { hold, topics, type Context } from "./context.ts";
import { leasedRun, leaseLost } from "./fence.ts";
import { finish } from "./finishing.ts";
import { lease, requeue } from "./leasing.ts";
import { storeReport } from "./reports.ts";
import { getState, putState } from "./state.ts";

const acquireSeconds = 25;

export function leasesService(context: Context): Leases {
  const { db, timing, otlpUrl } = context;
  return {
    async acquire(request, call) {
      const waiting = { topic: topics.pool(request.pool), seconds: acquireSeconds, call };
      return {
        leases: await hold(
          context,
          waiting,
          () => lease(context, request),
          ({ length }) => length > 0,
        ),
      };
    },

    async renew(request, call) {
      await db
        .updateTable("runs")
        .set({ due_at: Date.now() + timing.leaseMs })
        .where((row) => row.and({ id: request.runId, lease_id: request.leaseId }))
        .execute();
      const waiting = { topic: topics.run(request.runId), seconds: timing.leaseMs / 5000, call };
      await hold(
        context,
        waiting,
        () => leasedRun(db, request),
        () => false,
      );
      return {};
    },

    async report(request) {
      await storeReport(context, request);
      return {};
    },

    async finish(request) {
      const outcome = parseInput(Outcome, JSON.parse(request.outcomeJson), "outcome");
      const ended = await finish(context, {
        ...request,
        outcome,
        fence: (row) => row.lease_id === request.leaseId,
        sizeBytes: request.items.reduce((sum, { itemJson }) => sum + itemJson.length, request.outcomeJson.length),
      });
      if (!ended) throw leaseLost(request);
      return {};
    },

    async release(request) {
      const run = await leasedRun(db, request);
      await requeue(context, run, { code: "ENGINE_LOST", message: `${run.worker} was stopped.` });
      return {};
    },

    getState: (request) => getState(context, request),
    putState: async (request) => ({ stored: await putState(context, request) }),
    runChild: (request, call) => runChild(context, request, call),

    async cancelChild(request) {
      await cancelChild(context, request);
      return {};
    },

    async exportSpans({ otlp }) {
      if (!otlpUrl) return {};
      const response = await fetch(otlpUrl, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: new Uint8Array(otlp),
        signal: AbortSignal.timeout(5000),
      });
      await response.body?.cancel();
      return {};
    },
  };
}
