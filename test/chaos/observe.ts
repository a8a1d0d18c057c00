// Reads what the database, the API server and runassay's own API hold after the load.
import { buffer } from "node:stream/consumers";
import { checkReceipt } from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import { keyOf } from "@runassay/operator/runs/admission";
import { inBatches } from "../support/paired.ts";
import { outcomeOf } from "./cases.ts";
import type { Evidence, Observation, StoredRun } from "./invariants.ts";
import type { Stage } from "./stage.ts";

const inPostgres = ({ release }: Stage, ...command: string[]) =>
  release.kubectl(["exec", "runassay-postgres-0", "--", ...command]);

const storedRuns = `select coalesce(json_agg(run), '[]') from (select
  id, idempotency_key as key, phase, verdict, attempt, state = 'done' as finished, lease_id is not null as leased,
  exists (select from run_inputs where run_id = id and credentials is not null) as "hasKey",
  coalesce(receipts, 0) as receipts
  from runs left join (select run_id, count(*) as receipts from receipts group by 1) counted on run_id = id) run`;

function stateOf({ metadata, status }: any): Observation["pods"][number]["state"] {
  if (metadata.deletionTimestamp) return "terminating";
  return ["Succeeded", "Failed"].includes(status.phase) ? "ended" : "live";
}

/** What is quick to read, and takes a while to settle. */
export async function observeState(stage: Stage) {
  const { release } = stage;
  const [resources, pods, engines] = await Promise.all([
    release.list("runs"),
    release.podsOf("engine"),
    release.list("engines"),
  ]);
  const runs: (StoredRun & { attempt: number })[] = JSON.parse(await inPostgres(stage, "psql", "-Atc", storedRuns));
  return {
    runs,
    resources: resources.map(({ metadata, status: { runId, phase, verdict } = {} }) => {
      return { name: metadata.name, key: keyOf(metadata), runId, phase, verdict };
    }),
    pods: pods.map((pod) => {
      return { name: pod.metadata.name, pool: pod.metadata.labels["runassay.dev/engine"], state: stateOf(pod) };
    }),
    minPods: Object.fromEntries(engines.map(({ metadata, spec }) => [metadata.name, spec.minPods])),
  };
}

/** Each run as a caller would check it: its events, its receipt against the public key, its artifacts against that. */
export async function observeEvidence({ api }: Stage, ids: string[]) {
  const keys = (await api.listReceiptKeys()).map(({ publicKey }) => publicKey).join("\n");
  async function evidenceOf(id: string): Promise<[string, Evidence]> {
    const [{ run, receipt }, events] = await Promise.all([api.getEvidence(id), api.listEvents(id)]);
    const statement = receipt && (await checkReceipt(JSON.stringify(receipt), keys)).statement;
    const badArtifacts = [];
    for (const { name, digest } of statement?.subject ?? []) {
      if (!name.startsWith("artifacts/")) continue;
      const found = await buffer(api.readArtifact(id, name.slice("artifacts/".length))).then(sha256Hex, String);
      if (found !== digest.sha256) badArtifacts.push(name);
    }
    const signed = statement
      ? { runId: statement.predicate.runId, outcome: outcomeOf(statement.predicate) }
      : undefined;
    return [id, { outcome: outcomeOf(run), eventTypes: events.map(({ type }) => type), signed, badArtifacts }];
  }
  return new Map(await inBatches(ids, 16, evidenceOf));
}

/** The database, the namespace's objects and every log that the kubelet still has, by the name of the place. */
export async function observeTexts(stage: Stage) {
  const { kubectl, list } = stage.release;
  const texts = new Map([
    ["database.sql", await inPostgres(stage, "pg_dump")],
    ["objects.json", await kubectl(["get", "runs,events,pods", "-o", "json"])],
  ]);
  await inBatches(await list("pods"), 4, async ({ metadata: { name }, status }) => {
    const logs = (...flags: string[]) => kubectl(["logs", name, "--all-containers", ...flags]).catch(String);
    const before = status.containerStatuses?.[0].restartCount > 0 ? await logs("--previous") : "";
    texts.set(`${name}.log`, before + (await logs()));
  });
  return texts;
}
