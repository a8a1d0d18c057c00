import { TasksExtension, type DetailedTask } from "@modelcontextprotocol/server/ext/tasks";
import { hasCode, isFinished, type Api, type Run } from "@runassay/core";
import { runResult } from "./results.ts";

function taskOf(run: Run): DetailedTask {
  const task = {
    taskId: run.id,
    statusMessage: run.progress?.message ?? run.summary,
    createdAt: run.createdAt,
    lastUpdatedAt: run.finishedAt ?? run.startedAt ?? run.createdAt,
    ttlMs: null,
    pollIntervalMs: 1000,
  };
  if (!isFinished(run.phase)) return { ...task, status: "working" };
  if (run.phase === "Cancelled") return { ...task, status: "cancelled" };
  return { ...task, status: "completed", result: runResult(run) };
}

function unlessAbsent<T>(finding: Promise<T>): Promise<T | undefined> {
  return finding.catch((error: unknown) => {
    if (hasCode(error, "NOT_FOUND")) return undefined;
    throw error;
  });
}

/** A task is a run, by the run's id. So there is nothing more to store, and any replica can answer for it. */
export function tasksOf(api: Api): TasksExtension {
  return new TasksExtension({
    create: async ({ context }) => {
      const { taskId, statusMessage, createdAt, lastUpdatedAt, ttlMs, pollIntervalMs } = taskOf(
        await api.getRun(String(context?.runId)),
      );
      return { taskId, status: "working", statusMessage, createdAt, lastUpdatedAt, ttlMs, pollIntervalMs };
    },
    get: (id) => unlessAbsent(api.getRun(id).then(taskOf)),
    update: async (id) => (await unlessAbsent(api.getRun(id))) !== undefined,
    cancel: async (id) => (await unlessAbsent(api.cancelRun(id))) !== undefined,
  });
}
