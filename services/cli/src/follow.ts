import { setTimeout as sleep } from "node:timers/promises";
import {
  callsModels,
  followEvents,
  hasCode,
  type Run,
  type RunEvent,
  type RunSpecInput,
  type SubmitOptions,
} from "@runassay/core";
import { callerCredentials, localCredentials } from "@runassay/edge/provider-env";
import { printable } from "./output.ts";
import type { Session } from "./session.ts";

/** How long a server may be away, as in a restart, before the command gives up on it. */
const outageMs = 120_000;

/** One line that rewrites itself in a terminal. Elsewhere, standard error stays quiet. */
function showProgress(event?: RunEvent): void {
  if (!process.stderr.isTTY) return;
  const counts = event?.total === undefined ? "" : ` (${event.done ?? 0}/${event.total})`;
  const line = printable((event?.message ?? "") + counts).replace(/\s+/g, " ");
  process.stderr.write(`\r\u001B[K${line.slice(0, process.stderr.columns - 1)}`);
}

/** Shows a run's progress, and gives it once it has finished or the wait is over. */
export async function followRun({ api, local }: Session, runId: string, waitSeconds = Infinity): Promise<Run> {
  // A local run may be another process's, which can die at any time.
  await using _adopting = local?.adoptOrphans(runId);
  const deadline = Date.now() + 1000 * waitSeconds;
  let after = 0;
  for (let awaySince: number | undefined; ; await sleep(1000)) {
    try {
      const run = await api.getRun(runId);
      awaySince = undefined;
      if (run.finishedAt) return run;
      for await (const event of followEvents(api, runId, { after, waitSeconds: (deadline - Date.now()) / 1000 })) {
        after = event.sequence;
        showProgress(event);
      }
      return await api.getRun(runId);
    } catch (error) {
      awaySince ??= Date.now();
      if (!hasCode(error, "UNAVAILABLE") || after === 0 || Date.now() > Math.min(deadline, awaySince + outageMs))
        throw error;
    } finally {
      showProgress();
    }
  }
}

/** Submits a run and follows it. Interrupting the command cancels the run. */
export async function submitAndFollow(session: Session, spec: RunSpecInput, options?: SubmitOptions): Promise<Run> {
  const { api } = session;
  const readCredentials = session.local ? localCredentials : callerCredentials;
  const credentials = callsModels(spec) ? await readCredentials(process.env) : undefined;
  const { id } = await api.submit(spec, { credentials, ...options });
  const signals = ["SIGINT", "SIGTERM"] as const;
  const cancel = (): void => void api.cancelRun(id).catch(() => process.exit(4));
  for (const name of signals) process.once(name, cancel);
  try {
    return await followRun(session, id);
  } finally {
    for (const name of signals) process.off(name, cancel);
  }
}
