import { setMaxListeners } from "node:events";
import { hasCode, kindNamed, parseInput, RunassayError, type Item, type Outcome } from "@runassay/core";
import { inSpan, untraced } from "@runassay/mesh";
import type { Lease, LeaseRef } from "@runassay/mesh/generated/runassay/v1/leases";
import type { Conclusion, Engine } from "../job.ts";
import { leasedJob, type LeasedJob } from "./leased-job.ts";
import { Reporter } from "./reporter.ts";
import { persist } from "./retry.ts";
import type { Station } from "./station.ts";

/** Most small runs are over before their first renewal, and so cost no call for it. */
const firstRenewalMs = 250;

/** Renews a lease until disposed. `lost` aborts once the orchestrator has, or may have, given the run to another. */
function keepLease({ leases }: Station, ref: LeaseRef, durationMs: number, lost: AbortController): Disposable {
  const expiry = setTimeout(() => lost.abort(new RunassayError("LEASE_LOST", "The lease ran out.")), durationMs);
  let renewing: AbortController | undefined;
  async function renew(): Promise<void> {
    const { signal } = (renewing = new AbortController());
    while (!signal.aborted) {
      await persist(signal, () => leases.renew(ref, { signal }));
      expiry.refresh();
    }
  }
  const start = setTimeout(() => void untraced(renew).catch((error: unknown) => lost.abort(error)), firstRenewalMs);
  return {
    [Symbol.dispose]() {
      clearTimeout(start);
      renewing?.abort();
      clearTimeout(expiry);
    },
  };
}

function phaseOf(items: Item[]): Outcome["phase"] {
  const failed = items.filter(({ error }) => error).length;
  if (failed === 0) return "Succeeded";
  return failed < items.length ? "Partial" : "Failed";
}

function failure(job: LeasedJob, cause: unknown): Conclusion {
  job.log.error({ err: cause }, "the engine failed");
  const finding =
    cause instanceof RunassayError && cause.code !== "INTERNAL"
      ? { code: cause.code, message: cause.message }
      : { code: "ENGINE_ERROR", message: "The engine failed through a fault of runassay's. Its log has the cause." };
  return { phase: "Failed", summary: finding.message, findings: [finding] };
}

async function conclude({ engines }: Station, lease: Lease, job: LeasedJob): Promise<Conclusion> {
  const loaders: Record<string, (() => Promise<Engine<never>>) | undefined> = engines;
  const [kind, load] = [kindNamed(lease.kind), loaders[lease.kind]];
  if (!kind || !load) throw new RunassayError("CONFLICT", `This engine cannot run the kind ${lease.kind}. Upgrade it.`);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the engine and the schema are of one kind
  const spec = parseInput(kind.spec, JSON.parse(lease.specJson), lease.kind) as never;
  return (await load())(spec, job);
}

async function work(station: Station, lease: Lease): Promise<void> {
  const { leases, stopping } = station;
  const ref = { runId: lease.runId, leaseId: lease.leaseId };
  const lost = new AbortController();
  const signal = AbortSignal.any([lost.signal, stopping]);
  setMaxListeners(0, signal);
  using _renewal = keepLease(station, ref, lease.durationMs, lost);
  const send = <T>(call: () => Promise<T>): Promise<T> => persist(lost.signal, call);
  const reporter = new Reporter((report) =>
    send(() => leases.report({ ...ref, ...report })).catch((error: unknown) => lost.abort(error)),
  );
  const job = leasedJob(station, lease, reporter, signal);
  job.log.info({ kind: lease.kind, attempt: lease.attempt }, "run started");

  let interrupted = false;
  const conclusion = await conclude(station, lease, job).catch((error: unknown) => {
    interrupted = signal.aborted || hasCode(error, "UNAVAILABLE") || hasCode(error, "LEASE_LOST");
    return interrupted ? undefined : failure(job, error);
  });
  // What an engine concludes while its processes are being killed is no evidence.
  interrupted ||= signal.aborted;
  const rest = await reporter.close();
  lost.signal.throwIfAborted();
  if (interrupted || !conclusion) {
    await send(() => leases.report({ ...ref, ...rest }));
    await send(() => leases.release(ref));
    return;
  }
  const finish = (concluded: Conclusion, report = rest): Promise<unknown> => {
    const blank = { verdict: "NOT_RUN" as const, findings: [], result: null, subjects: [], conditions: {} };
    const outcome: Outcome = { ...blank, phase: phaseOf([...job.allItems.values()]), ...concluded };
    return send(() => leases.finish({ ...ref, ...report, outcomeJson: JSON.stringify(outcome) }));
  };
  await finish(conclusion).catch((error: unknown) => {
    if (!hasCode(error, "INVALID_INPUT")) throw error;
    return finish(failure(job, new Error("the outcome was refused", { cause: error })));
  });
}

/** Takes a leased run to its end, or as far as the lease lasts. It never rejects. */
export function attempt(station: Station, lease: Lease): Promise<void> {
  const attributes = { "runassay.run_id": lease.runId, "runassay.attempt": lease.attempt };
  return inSpan(`run ${lease.kind}`, { traceparent: lease.traceparent, attributes }, () =>
    work(station, lease).catch((error: unknown) => {
      if (hasCode(error, "LEASE_LOST")) station.log.info({ run_id: lease.runId }, "the lease has ended");
      else station.log.error({ err: error, run_id: lease.runId }, "could not report on a run; its lease will run out");
    }),
  );
}
