import { meter } from "@runassay/mesh";
import * as z from "zod";

export const ToolFigures = z.strictObject({
  toolCalls: z.int(),
  toolErrors: z.int(),
  p50LatencyMs: z.number(),
  p95LatencyMs: z.number(),
  statusCounts: z.record(z.string(), z.int()),
  notificationFailures: z.int(),
});

/** One replica's figures since it started. A tenant sees only its own. */
export interface ToolMetrics {
  /** `status` is OK or an error's code. */
  called(tenant: string, tool: string, status: string, ms: number): void;
  failedToNotify(tenant: string): void;
  of(tenant: string): z.output<typeof ToolFigures>;
}

interface Tally {
  calls: number;
  statusCounts: Record<string, number>;
  notificationFailures: number;
  latestMs: number[];
}

const latenciesKept = 1000;

export function createToolMetrics(): ToolMetrics {
  const seconds = meter().createHistogram("runassay_tool_call_seconds", {
    description: "MCP tool calls, by tool and status.",
    advice: { explicitBucketBoundaries: [0.005, 0.025, 0.1, 0.5, 2, 10, 60] },
  });
  const tallies = new Map<string, Tally>();
  function tallyOf(tenant: string): Tally {
    const tally = tallies.get(tenant) ?? { calls: 0, statusCounts: {}, notificationFailures: 0, latestMs: [] };
    tallies.set(tenant, tally);
    return tally;
  }
  return {
    called(tenant, tool, status, ms) {
      const tally = tallyOf(tenant);
      tally.latestMs[tally.calls++ % latenciesKept] = ms;
      tally.statusCounts[status] = (tally.statusCounts[status] ?? 0) + 1;
      seconds.record(ms / 1000, { tool, status });
    },
    failedToNotify(tenant) {
      tallyOf(tenant).notificationFailures++;
    },
    of(tenant) {
      const { calls, statusCounts, notificationFailures, latestMs } = tallyOf(tenant);
      const sorted = latestMs.toSorted((a, b) => a - b);
      const at = (share: number): number => Math.round(100 * (sorted[Math.ceil(share * sorted.length) - 1] ?? 0)) / 100;
      const counts = { toolCalls: calls, toolErrors: calls - (statusCounts.OK ?? 0), notificationFailures };
      return { ...counts, p50LatencyMs: at(0.5), p95LatencyMs: at(0.95), statusCounts };
    },
  };
}
