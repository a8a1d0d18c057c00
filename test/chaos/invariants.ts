// What must hold once the faults are over. It only compares; observe.ts does the looking.
import type { Submission } from "./load.ts";

export interface StoredRun {
  id: string;
  /** The idempotency key. A child has none. */
  key: string | null;
  phase: string;
  verdict: string | null;
  finished: boolean;
  leased: boolean;
  /** Whether the caller's sealed model key is still stored. */
  hasKey: boolean;
  receipts: number;
}

/** What the API shows of a run. */
export interface Evidence {
  outcome: string;
  eventTypes: string[];
  /** The run and outcome that its receipt states, if the signature is good. */
  signed: { runId: string; outcome: string } | undefined;
  /** Artifacts that cannot be read, or are not what the receipt states. */
  badArtifacts: string[];
}

export interface Observation {
  submissions: Submission[];
  /** The fault-free outcome of each case. */
  expected: Record<string, string>;
  runs: StoredRun[];
  resources: { name: string; key: string; runId?: string; phase?: string; verdict?: string }[];
  pods: { name: string; pool: string; state: "live" | "ended" | "terminating" }[];
  minPods: Record<string, number>;
  /** By run id. Left out while the rest is still settling. */
  evidence?: Map<string, Evidence>;
  /** Places where a model key stands in the clear. */
  keySightings?: string[];
}

/** The operator keeps the last few ended pods of a pool, for their logs. */
const keptPods = 3;

/** Each invariant, with the breaches of it. */
export function check(seen: Observation) {
  const { submissions, expected, runs, resources, pods, minPods, evidence, keySightings: places = [] } = seen;
  const runsById = new Map(runs.map((run) => [run.id, run]));
  const runsByKey = Map.groupBy(runs, ({ key }) => key);
  const resourcesByName = new Map(resources.map((resource) => [resource.name, resource]));
  const keyOf = ({ name, via }: Submission) => (via === "REST" ? name : resourcesByName.get(name)?.key);
  const runsOf = (submission: Submission) => runsByKey.get(keyOf(submission) ?? "") ?? [];
  const finished = runs.filter((run) => run.finished);
  const each = <T>(values: Iterable<T>, breach: (value: T) => string | false | undefined) =>
    [...values].flatMap((value) => breach(value) || []);
  const label = ({ name, runId, case: which }: Submission) => `${name} (${which}, ${runId})`;

  return {
    "No acknowledged run is lost": each(submissions, (submission) => {
      if (submission.refusal) return `${label(submission)} met ${submission.refusal}`;
      const isStored = runsOf(submission).some(({ id }) => id === (submission.runId ?? id));
      return submission.acknowledged && !isStored && `${label(submission)} is not in the database`;
    }),
    "No run is stuck": each(runs, (run) => !run.finished && `${run.id} is still ${run.phase}`),
    "No run finishes twice": [
      ...each(submissions, (submission) => {
        if (runsOf(submission).length > 1) return `${label(submission)} became ${runsOf(submission).length} runs`;
        const { firstOutcome, runId = "" } = submission;
        const last = evidence?.get(runId)?.outcome;
        return (
          firstOutcome && last && last !== firstOutcome && `${label(submission)} was ${firstOutcome}, then ${last}`
        );
      }),
      ...each(evidence ?? [], ([id, { eventTypes }]) => {
        const endsOnce = eventTypes.length > 0 && eventTypes.indexOf("finished") === eventTypes.length - 1;
        return !endsOnce && `${id} has the events ${eventTypes.join()}`;
      }),
    ],
    "No outcome differs from the fault-free one": each(submissions, (submission) => {
      const outcome = evidence?.get(runsOf(submission)[0]?.id ?? "")?.outcome;
      const wanted = expected[submission.case];
      return outcome && outcome !== wanted && `${label(submission)} gave ${outcome}, not ${wanted}`;
    }),
    "Every finished run has one receipt that checks": each(finished, ({ id, receipts }) => {
      if (receipts !== 1) return `${id} has ${receipts} receipts`;
      if (!evidence) return false;
      const { signed, outcome, badArtifacts = [] } = evidence.get(id) ?? {};
      if (!signed) return `${id} has a receipt that does not check`;
      if (signed.runId !== id || signed.outcome !== outcome) return `${id} has a receipt for ${JSON.stringify(signed)}`;
      return badArtifacts.length > 0 && `${id} lacks the artifacts ${badArtifacts.join()}`;
    }),
    "Every Run resource agrees with the database": each(resources, ({ name, runId, phase, verdict = null }) => {
      const run = runsById.get(runId ?? "");
      const agrees = run && run.phase === phase && run.verdict === verdict;
      return !agrees && `${name} shows ${phase} ${verdict}, and the database ${run?.phase} ${run?.verdict}`;
    }),
    "No pod is left behind": each(Map.groupBy(pods, ({ pool, state }) => `${pool} ${state}`).values(), (group) => {
      const { pool, state } = group[0]!;
      const allowed = { live: minPods[pool] ?? 0, ended: keptPods, terminating: 0 }[state];
      return group.length > allowed && `${pool} has the ${state} pods ${group.map(({ name }) => name).join()}`;
    }),
    "No lease is left behind": each(runs, ({ id, leased }) => leased && `${id} is still leased`),
    "No model key is left behind": [
      ...each(runs, ({ id, hasKey }) => hasKey && `${id} still has its caller's key`),
      ...places.map((place) => `a key stands in ${place}`),
    ],
  };
}

/** A dump shows bytes, such as an artifact's, in hexadecimal. */
export function keySightings(texts: Map<string, string>, keys: string[]) {
  const spellings = keys.flatMap((key) => [key, Buffer.from(key).toString("hex")]);
  return [...texts].flatMap(([place, text]) => (spellings.some((key) => text.includes(key)) ? [place] : []));
}
