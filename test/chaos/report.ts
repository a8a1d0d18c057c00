// A trial as Markdown, for docs/reliability.md.
import { median, quantile } from "../bench/lib/measure.ts";
import { figure, table } from "../bench/lib/report.ts";
import { cases } from "./cases.ts";
import { faults } from "./faults.ts";
import type { Recovery } from "./recovery.ts";
import type { Trial } from "./trial.ts";

const shownBreaches = 5;

function recoveryRow(fault: string, all: Recovery[]) {
  function spread(column: Exclude<keyof Recovery, "fault">) {
    const seconds = all.flatMap((recovery) => recovery[column] ?? []);
    return seconds.length === 0 ? "" : `${median(seconds).toFixed(1)} / ${Math.max(...seconds).toFixed(1)}`;
  }
  return {
    Fault: fault,
    Times: all.length,
    "New runs finish": spread("newRuns"),
    "Caught runs finish": spread("caughtRuns"),
    "Ready again": spread("restored"),
  };
}

export function printTrial({ submissions, runs, resources, recoveries, retried, breaches, halted }: Trial) {
  const byFault = Map.groupBy(recoveries, ({ fault }) => fault as string);
  const struck = Object.keys(faults).filter((fault) => byFault.has(fault));
  table(
    "Seconds from the end of a fault, median / worst",
    struck.map((fault) => recoveryRow(fault, byFault.get(fault)!)),
  );

  const seconds = submissions.flatMap(({ tookMs }) => (tookMs === undefined ? [] : [tookMs / 1000]));
  const byKind = Map.groupBy(submissions, (submission) => Object.keys(cases[submission.case].spec)[0]);
  table("The trial", [
    figure("Faults", recoveries.length),
    figure("Runs submitted", submissions.length),
    { Figure: "By kind", Measured: [...byKind].map(([kind, some]) => `${kind} ${some.length}`).join(", ") },
    figure("Submitted as Run resources", submissions.filter(({ via }) => via === "Run").length),
    figure("Runs checked, with children", runs.length),
    figure("Run resources checked, with mirrors", resources.length),
    figure("Runs that needed another attempt", runs.filter(({ attempt }) => attempt > 1).length),
    { Figure: "Requests sent again", Measured: [...retried].map((entry) => entry.join(" ")).join(", ") || "0" },
    figure("Time to finish, median", median(seconds), "s"),
    figure("Time to finish, 99th percentile", quantile(seconds, 0.99), "s"),
    figure("Time to finish, worst", Math.max(...seconds), "s"),
  ]);

  table(
    "Invariants",
    Object.entries(breaches).map(([Invariant, found]) => {
      return { Invariant, Breaches: found.length, Result: found.length === 0 ? "held" : "**broken**" };
    }),
  );
  for (const breach of Object.values(breaches).flatMap((found) => found.slice(0, shownBreaches))) {
    console.log(`- ${breach.slice(0, 1000)}`);
  }
  if (halted) console.log(`The trial was cut short. ${halted}`);
}
