import { standingOf, type Phase, type RunSummary, type Verdict } from "@runassay/core";
import type { ReactNode } from "react";
import { Badge, type Tone } from "../parts/badge.tsx";
import type { IconName } from "../parts/icon.tsx";

type Status = [label: string, tone: Tone, icon: IconName];

/** Only a verdict is green, or is called "Failed": finishing is not passing. */
export const phases: Record<Phase, Status> = {
  Queued: ["Queued", "plain", "clock"],
  Running: ["Running", "busy", "spinner"],
  Succeeded: ["Finished", "plain", "dot"],
  Partial: ["Partial", "doubt", "alert"],
  Failed: ["Error", "bad", "alert"],
  Cancelled: ["Cancelled", "plain", "dash"],
};

export const verdicts: Record<Verdict, Status> = {
  PASSED: ["Passed", "good", "check"],
  FAILED: ["Failed", "bad", "cross"],
  INCONCLUSIVE: ["Inconclusive", "doubt", "query"],
  NOT_RUN: ["Not run", "doubt", "dash"],
};

type Judged = Parameters<typeof standingOf>[0];

const statusOf = (run: Judged): Status => ({ ...phases, ...verdicts })[standingOf(run)];

export function StatusBadge({ run }: { run: Judged }): ReactNode {
  const [label, tone, icon] = statusOf(run);
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}

/** The outcome in a sentence, at the head of a run or a receipt. */
export function Banner({ run, children }: { run: Judged; children: ReactNode }): ReactNode {
  return (
    <div className={`banner ${statusOf(run)[1]}`} role="status">
      <StatusBadge run={run} />
      <p>{children}</p>
    </div>
  );
}

export function headline({ summary, progress, phase }: RunSummary): string {
  if (phase === "Queued") return "Waiting for an engine";
  if (phase !== "Running") return summary;
  return progress?.total
    ? `${progress.message} (${progress.done} of ${progress.total})`
    : (progress?.message ?? "Starting");
}

export function tookMs({ startedAt, finishedAt }: RunSummary): number | undefined {
  return startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : undefined;
}
